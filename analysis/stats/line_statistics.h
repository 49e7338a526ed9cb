// For each line of the user's code: its driver calls, its waits for the GPU, and its copies of pageable memory.
#pragma once

#include "analysis/calls/call_filter.h"
#include "analysis/stats/copy_statistics.h"
#include "analysis/stats/table.h"
#include "formatters/render/stack_text.h"

namespace cudump {

// The longest wait first. Calls with no stack are left out.
Table count_by_line(Run& run, CallFilter& filter, StackFormat& stacks, CopyStatistics& copies);

}  // namespace cudump
