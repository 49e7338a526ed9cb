// GPU times as `show` and `stats` give them.
#pragma once

#include "analysis/calls/gpu_join.h"
#include "analysis/stats/statistics.h"

namespace cudump {

// For the end of a call's line.
std::string gpu_text(const std::vector<GpuWork>& work);
void write_json(JsonWriter& json, const GpuWork& work);

class GpuStatistics {
 public:
  struct Row {
    uint64_t runs = 0, total_ns = 0;
    LogHistogram times;
  };

  explicit GpuStatistics(Run& run) : run_(run), join_(run) {}

  // Either the kernels that some calls launched,
  void add(const Call& call);
  // or all, whether or not their calls are in the trace.
  void add_all();
  // By the kernel's signature, as CallStatistics names it.
  const std::map<std::string, Row>& rows() const { return rows_; }

 private:
  void add(const GpuWork& work);

  Run& run_;
  GpuJoin join_;
  std::map<std::string, Row> rows_;
  std::unordered_map<std::string_view, Row*> by_symbol_;
};

}  // namespace cudump
