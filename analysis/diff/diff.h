#pragma once

#include <functional>

#include "analysis/diff/report.h"
#include "analysis/recorded_run.h"
#include "formatters/user/argument_key.h"

namespace cudump::diff {

struct Options {
  bool strict = false;
  bool skip_lookups = false;
  bool skip_spellings = false;
  std::vector<std::string> ignored_functions;  // globs
  std::vector<ArgumentKey> ignored_arguments;
  // Told, from any thread but one at a time, how many calls have been read so far in which stage.
  std::function<void(std::string_view stage, uint64_t calls)> progress;
};

// Each of `noise` is another good run like `a`. The names in the report are the caller's to fill in.
Result<Report> compare(RecordedRun& a, RecordedRun& b, std::span<RecordedRun* const> noise, const Options& options);

}  // namespace cudump::diff
