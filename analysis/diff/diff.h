#pragma once

#include <functional>

#include "analysis/diff/report/report.h"
#include "formatters/user/argument_key.h"
#include "trace/read/run.h"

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
Result<Report> compare(Run& a, Run& b, std::span<Run* const> noise, const Options& options);

}  // namespace cudump::diff
