#include "analysis/text_log/open_runs.h"

#include <algorithm>

#include "analysis/text_log/text_run.h"
#include "analysis/traced_run.h"
#include "trace/text_file.h"

namespace cudump {
namespace {

using text_log::TextRun;

constexpr size_t largest_log = size_t{16} << 30;

// What is missing counts as a trace, whose error says so.
bool is_log(const std::string& path) {
  std::error_code missing;
  const auto status = std::filesystem::status(path, missing);
  return std::filesystem::exists(status) && !std::filesystem::is_directory(status);
}

Result<std::unique_ptr<RecordedRun>> open_run(const std::string& path, const std::vector<std::string>& formatter_files,
                                              bool as_text) {
  if (is_log(path)) {
    auto log = read_text_file(path, largest_log);
    if (!log) return tl::unexpected(log.error());
    return std::make_unique<TextRun>(path, std::move(*log));
  }
  auto trace = TracedRun::open(path, formatter_files);
  if (!trace) return tl::unexpected(trace.error());
  if (as_text) return std::make_unique<TextRun>(std::move(*trace));
  return std::move(*trace);
}

}  // namespace

Result<std::vector<std::unique_ptr<RecordedRun>>> open_runs(const std::vector<std::string>& paths,
                                                            const std::vector<std::string>& formatter_files) {
  const bool as_text = std::ranges::any_of(paths, is_log);
  std::vector<std::unique_ptr<RecordedRun>> runs;
  std::vector<TextRun*> texts;
  for (const std::string& path : paths) {
    auto run = open_run(path, formatter_files, as_text);
    if (!run) return tl::unexpected(run.error());
    if (auto* text = dynamic_cast<TextRun*>(run->get())) texts.push_back(text);
    runs.push_back(std::move(*run));
  }
  if (auto found = TextRun::find_common_ground(texts); !found) return tl::unexpected(found.error());
  return runs;
}

}  // namespace cudump
