#pragma once

#include "analysis/calls/call_filter.h"
#include "analysis/stats/copy_statistics.h"
#include "analysis/stats/gpu_report.h"
#include "analysis/stats/statistics.h"

namespace cudump {

// Reads a run into the statistics. `calls` and `gpu` may be null. False if no call has passed the filter.
bool count_calls(Run& run, CallFilter& filter, CopyStatistics& copies, CallStatistics* calls, GpuStatistics* gpu);

}  // namespace cudump
