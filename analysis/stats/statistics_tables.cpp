#include "analysis/stats/statistics_tables.h"

#include "base/sorting.h"

namespace cudump {

Table table_of(const CallStatistics& calls, std::string_view subject) {
  Table table{subject, {{"calls"}, {"errors"}, {"total", true}, {"median", true}, {"p99", true}}};
  for (const CallStatistics::Row* row : calls.rows())
    table.rows.push_back(
        {row->name, {row->calls, row->errors, row->total_ns, row->times.percentile(50), row->times.percentile(99)}});
  return table;
}

// A kernel that only graphs ran may have no row yet. The longest GPU total comes first.
Table with_gpu_columns(Table table, std::map<std::string, GpuStatistics::Row> gpu) {
  if (gpu.empty()) return table;
  const size_t total = table.columns.size() + 1;
  table.columns.insert(table.columns.end(),
                       {{"gpu_runs"}, {"gpu_total", true}, {"gpu_median", true}, {"gpu_p99", true}});
  const auto fill = [](Table::Row& row, const GpuStatistics::Row& ran) {
    row.numbers.insert(row.numbers.end(), {ran.runs, ran.total_ns, ran.times.percentile(50), ran.times.percentile(99)});
  };
  for (Table::Row& row : table.rows) {
    fill(row, gpu[row.name]);
    gpu.erase(row.name);
  }
  for (const auto& [name, ran] : gpu) fill(table.rows.emplace_back(Table::Row{name, {0, 0, 0, {}, {}}}), ran);
  sort_stably(table.rows, std::greater(), [&](const Table::Row& row) { return row.numbers[total]; });
  return table;
}

Table table_of(const CopyStatistics& copies) {
  Table table{"direction", {{"copies"}, {"bytes"}}};
  for (const CopyStatistics::Row& row : copies.rows())
    table.rows.push_back({fmt::format("{} to {}", row.from, row.to), {row.copies, row.bytes}});
  return table;
}

}  // namespace cudump
