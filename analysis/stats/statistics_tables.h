// The tables of `cudump stats`.
#pragma once

#include "analysis/stats/copy_statistics.h"
#include "analysis/stats/gpu_report.h"
#include "analysis/stats/table.h"

namespace cudump {

Table table_of(const CallStatistics& calls, std::string_view subject);
Table with_gpu_columns(Table table, std::map<std::string, GpuStatistics::Row> gpu);
Table table_of(const CopyStatistics& copies);

}  // namespace cudump
