// Finds out what a path holds: a trace or a text log, alone or in a folder or an archive.
#include <deque>

#include "base/sorting.h"
#include "base/text.h"
#include "base/text_file.h"
#include "trace/format/folder.h"
#include "trace/read/common_layouts.h"
#include "trace/read/text_log/text_run.h"
#include "trace/read/trace.h"

namespace cudump {
namespace {

namespace fs = std::filesystem;
using text_log::TextRun;

constexpr size_t most_names_searched = 100'000, deepest_log = 6;
// A file is a log if it has a call this near to its start.
constexpr size_t searched_bytes = size_t{4} << 20;

Result<std::vector<std::string>> find_logs(const TraceFiles& files) {
  std::vector<std::string> logs;
  std::deque<fs::path> names{""};
  for (size_t searched = 0; !names.empty(); names.pop_front(), ++searched) {
    if (searched == most_names_searched) return fail("it has more than {} files", most_names_searched);
    const fs::path& name = names.front();
    if (static_cast<size_t>(std::distance(name.begin(), name.end())) < deepest_log)
      for (const std::string& inner : files.list(name)) names.push_back(name / inner);
    const auto start = files.read(name, searched_bytes);
    if (start && TextRun::has_call(decode_text(*start).bytes)) logs.push_back(name);
  }
  sort_stably(logs);
  return logs;
}

Result<FileBytes> read_only_log(const TraceFiles& files, const std::string& name) {
  auto logs = find_logs(files);
  if (!logs) return fail("{} is not a trace, and cannot be searched for a text log: {}", name, logs.error());
  if (logs->size() == 1) return files.read(logs->front()).map(decode_text);
  if (logs->empty()) return fail("{} is not a trace: it has no {} file, and no text log", name, marker_file);
  constexpr size_t most_named = 10;
  std::vector<std::string> choices;
  for (size_t index = 0; index < std::min(logs->size(), most_named); ++index)
    choices.push_back(printable((fs::path(name) / (*logs)[index]).native()));
  return fail("{} holds {} text logs, so name one: {}{}", name, logs->size(), fmt::join(choices, ", "),
              logs->size() > most_named ? " and others" : "");
}

// As in report.zip/app/log.txt.
Result<FileBytes> read_inside_archive(const fs::path& path) {
  std::error_code ignored;
  fs::path archive = path;
  while (archive.has_relative_path() && !fs::exists(archive, ignored)) archive = archive.parent_path();
  const auto files = fs::is_regular_file(archive, ignored) ? TraceFiles::open(archive) : nullptr;
  CUDUMP_TRY(files);
  if (!*files) return fail("cannot open {}: {}", printable(path.native()), error_text(ENOENT));
  return (*files)->read(path.lexically_relative(archive)).map(decode_text);
}

// A log still lacks its common ground.
Result<std::unique_ptr<Run>> open_trace_or_log(const fs::path& path, const RunOptions& options) {
  const std::string name = printable(path.native());
  std::error_code error;
  const bool is_missing = fs::status(path, error).type() == fs::file_type::not_found;
  if (error && !is_missing) return fail("cannot open {}: {}", name, error.message());
  auto files = TraceFiles::open(path);
  CUDUMP_TRY(files);
  if (*files && (*files)->has(marker_file)) return Trace::open(name, std::move(*files), options);

  auto log = *files       ? read_only_log(**files, name)
             : is_missing ? read_inside_archive(path)
                          : read_text_file(path, ArchiveFiles::largest_member);
  CUDUMP_TRY(log);
  if (!options.ranks.is_all()) return fail("{} is a text log, and ranks can be chosen only in a trace", name);
  return std::make_unique<TextRun>(path, std::move(*log));
}

}  // namespace

Result<std::unique_ptr<Run>> Run::open(const fs::path& path, const RunOptions& options) {
  auto run = open_trace_or_log(path, options);
  CUDUMP_TRY(run);
  if (auto* log = dynamic_cast<TextRun*>(run->get())) CUDUMP_TRY(log->stand_alone());
  CUDUMP_TRY((*run)->load_formatters(options.formatters));
  (*run)->is_followed_ = options.follow;
  return run;
}

Result<std::vector<std::unique_ptr<Run>>> Run::open_to_compare(const std::vector<RunSource>& sources,
                                                               const std::vector<std::string>& formatter_files) {
  std::vector<std::unique_ptr<Run>> runs;
  for (const RunSource& source : sources) {
    auto run = open_trace_or_log(source.path, {source.ranks});
    CUDUMP_TRY(run);
    if (!(*run)->is_text()) CUDUMP_TRY((*run)->load_formatters(formatter_files));
    runs.push_back(std::move(*run));
  }
  keep_common_layouts(runs);
  if (std::ranges::none_of(runs, &Run::is_text)) return runs;

  std::vector<TextRun*> texts;
  for (std::unique_ptr<Run>& run : runs) {
    if (!run->is_text()) run = std::make_unique<TextRun>(std::move(run));
    texts.push_back(static_cast<TextRun*>(run.get()));
  }
  CUDUMP_TRY(TextRun::find_common_ground(texts));
  return runs;
}

}  // namespace cudump
