#pragma once

#include <functional>

#include "analysis/calls/call_filter.h"
#include "analysis/diff/report/report.h"
#include "formatters/render/stack_text.h"
#include "formatters/user/argument_key.h"
#include "trace/read/run.h"

namespace cudump::diff {

struct Options {
  bool strict = false;
  bool skip_lookups = false;
  bool skip_spellings = false;
  std::vector<std::string> ignored_functions;  // globs
  std::vector<ArgumentKey> ignored_arguments;
  // By function and kernel. Calls that do not pass still help to align the others.
  FilterOptions filter;
  // Names the native frames of a side, each time that it is read for a report.
  std::function<StackFormat(int side)> stacks = [](int) { return StackFormat(); };
};

// Each of `noise` is another good run like `a`. The names in the report are the caller's to fill in.
Result<Report> compare(Run& a, Run& b, std::span<Run* const> noise, const Options& options);

// Adds FUNCTION or FUNCTION:ARGUMENT[.field] to what is left out. Fails, with the nearest name, if no run knows it.
Result<> add_ignored(const std::string& text, std::span<Run* const> runs, Options& options);

// Finds the ranks of a job that depart from the others.
using RankOpener = std::function<Result<std::unique_ptr<Run>>(uint32_t rank)>;

// Takes a comparison for each rank, with two in memory at a time. The name and the silent ranks are the caller's.
Result<RanksReport> compare_ranks(const std::set<uint32_t>& ranks, const RankOpener& open, const Options& options);

}  // namespace cudump::diff
