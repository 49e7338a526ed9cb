#include "trace/read/open_runs.h"

#include <algorithm>

#include "base/text_file.h"
#include "trace/read/archive.h"
#include "trace/read/text_log/text_run.h"

namespace cudump {
namespace {

using text_log::TextRun;

constexpr size_t largest_log = size_t{16} << 30;

// What is missing counts as a trace, whose error says so.
bool is_log(const RunSource& source) {
  std::error_code missing;
  const auto status = std::filesystem::status(source.path, missing);
  return std::filesystem::exists(status) && !std::filesystem::is_directory(status) && !is_archive(source.path);
}

Result<std::unique_ptr<Run>> open_run(const RunSource& source, const std::vector<std::string>& formatter_files,
                                      bool as_text) {
  const std::string& path = source.path;
  if (is_log(source)) {
    if (!source.ranks.is_all()) return fail("{} is a text log, and ranks can be chosen only in a trace", path);
    auto log = read_text_file(path, largest_log);
    if (!log) return tl::unexpected(log.error());
    return std::make_unique<TextRun>(path, std::move(*log));
  }
  auto trace = Run::open(path, {source.ranks, formatter_files});
  if (!trace) return tl::unexpected(trace.error());
  if (as_text) return std::make_unique<TextRun>(std::move(*trace));
  return std::move(*trace);
}

}  // namespace

Result<std::vector<std::unique_ptr<Run>>> open_runs(const std::vector<RunSource>& sources,
                                                    const std::vector<std::string>& formatter_files) {
  const bool as_text = std::ranges::any_of(sources, is_log);
  std::vector<std::unique_ptr<Run>> runs;
  std::vector<TextRun*> texts;
  for (const RunSource& source : sources) {
    auto run = open_run(source, formatter_files, as_text);
    if (!run) return tl::unexpected(run.error());
    if (auto* text = dynamic_cast<TextRun*>(run->get())) texts.push_back(text);
    runs.push_back(std::move(*run));
  }
  if (auto found = TextRun::find_common_ground(texts); !found) return tl::unexpected(found.error());
  return runs;
}

}  // namespace cudump
