// cudump pack: a trace as one file.
#include "analysis/export/export.h"
#include "base/text.h"
#include "cli/keepsakes.h"
#include "cli/output.h"
#include "cli/trace_input.h"

namespace cudump {
namespace {

namespace fs = std::filesystem;

struct PackSettings {
  TraceInput trace;
  std::string output;
  PackOptions options;
};

Result<int> run_pack(const PackSettings& settings) {
  const auto trace = settings.trace.open();
  if (!trace) return tl::unexpected(trace.error());
  if ((*trace)->is_text()) return fail("{} is a text log, which can be sent as it is", printable(settings.trace.path));
  std::error_code ignored;
  const fs::path file = settings.output.empty() ? fs::canonical(settings.trace.path, ignored).filename() += ".zip"
                                                : fs::path(settings.output);
  Epilogue epilogue;
  Resolver resolver;
  for (const Process* process : (*trace)->processes()) add_keepsakes(epilogue, *process, resolver, (*trace)->layouts());
  const auto contents = pack(**trace, file, settings.options, std::move(epilogue));
  if (!contents) return tl::unexpected(contents.error());
  NoticePrinter(**trace).print_new();
  for (const Process* process : (*trace)->processes())
    if (process->is_running())
      print_notice(fmt::format("process {} has not been seen to end: its calls so far are packed", process->label()));
  return print_output(*contents);
}

}  // namespace

Command pack_command() {
  const auto settings = std::make_shared<PackSettings>();
  return settings->trace.added_to(
      {.name = "pack",
       .summary = "Make one file of a trace, for a bug report, and say what it holds",
       .example = "cudump pack trace -o report.zip --no-modules",
       .options = {{"-o,--output", &settings->output, "The new file; TRACE.zip in the current folder by default",
                    "FILE"},
                   {"--no-modules", &settings->options.no_modules, "Leave out the GPU code"},
                   {"--no-buffers", &settings->options.no_buffers,
                    "Leave out the memory of captured launches, and the data of --replayable"},
                   {"--launch", &settings->options.launch,
                    "Of the modules and memory, pack only what this captured launch needs", "N"}},
       .run = [settings] { return run_pack(*settings); }});
}

}  // namespace cudump
