// The calls that a report names, as text and JSON.
#pragma once

#include <set>

#include "analysis/check/report.h"
#include "formatters/render/stack_text.h"
#include "trace/read/run.h"

namespace cudump::check {

// Adds the calls to `shown`.
void show_calls(Run& run, const std::set<uint64_t>& calls, StackFormat& stacks, std::map<uint64_t, ShownCall>& shown);
// Weighs each finding's suspects, finds its reasons, and shows the calls that it names.
void explain_findings(Run& run, StackFormat& stacks, Report& report);

}  // namespace cudump::check
