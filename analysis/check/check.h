#pragma once

#include <span>

#include "analysis/check/rule.h"
#include "analysis/traced_run.h"
#include "formatters/render/stack_text.h"

namespace cudump::check {

struct Options {
  bool possible = false, leaks = false;
  std::vector<std::string> disabled;  // ids
};

std::span<const RuleKind* const> rule_kinds();
Result<Report> check(TracedRun& run, const Options& options, StackFormat stacks = StackFormat());

}  // namespace cudump::check
