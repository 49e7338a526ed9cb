#include "cli/launch/last_words.h"

#include <unistd.h>

#include "base/files.h"
#include "cli/keepsakes.h"
#include "trace/calls/aftermath.h"
#include "trace/format/folder.h"
#include "trace/read/run.h"
#include "trace/write/new_files.h"

namespace cudump {

Result<> write_epilogue(const OutputFolder& folder, const std::string& token, const Packing::Outcome& outcome,
                        const Ending& ending) {
  Epilogue epilogue;
  const std::string of_program = fmt::format("{}{}-{}-", process_prefix, file_label(this_host()), ending.pid);
  for (const auto& [name, time] : outcome.ended) {
    const ProcessEnding seen{time, ending.status, ending.signal, name.starts_with(of_program)};
    epilogue.define(name, ending_definition, [&](Encoder& out) { seen.write(out); });
  }

  std::vector<std::filesystem::path> pages;
  const auto trace = Run::open(folder.absolute_path(), {.host = folder.is_shared() ? this_host() : ""});
  Resolver resolver;
  for (const Process* process : trace ? (*trace)->processes() : std::vector<const Process*>()) {
    if (!outcome.ended.contains(process->folder)) continue;
    add_keepsakes(epilogue, *process, resolver, (*trace)->layouts());
    pages.push_back(breadcrumb_file_of(*process));
  }
  if (epilogue.empty()) return {};
  const std::filesystem::path file = folder.absolute_path() / fmt::format("{}{}", epilogue_prefix, token);
  CUDUMP_TRY(write_file(file, epilogue.bytes()));
  inherit_access(file);
  for (const std::filesystem::path& page : pages) unlink(page.c_str());
  return {};
}

}  // namespace cudump
