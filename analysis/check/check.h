#pragma once

#include <span>

#include "analysis/check/rule.h"
#include "formatters/render/stack_text.h"
#include "trace/read/run.h"

namespace cudump::check {

struct Options {
  bool possible = false, leaks = false;
  std::vector<std::string> disabled;  // ids
  bool possible_causes = false;       // hangs and NaNs, even without `possible`
};

std::span<const RuleKind* const> rule_kinds();
Result<Report> check(Run& run, const Options& options, StackFormat& stacks);

}  // namespace cudump::check
