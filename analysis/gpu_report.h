// GPU times as `show` and `stats` give them.
#pragma once

#include "analysis/gpu_join.h"
#include "analysis/statistics.h"

namespace cudump {

// Each adds a call's work to its rendering, which `out` ends with: a line with no newline yet, or a JSON object.
void add_gpu_text(std::string& out, const std::vector<GpuWork>& work);
void add_gpu_json(std::string& out, const std::vector<GpuWork>& work);

class GpuStatistics {
 public:
  struct Row {
    uint64_t runs = 0, total_ns = 0;
    LogHistogram times;
  };

  explicit GpuStatistics(Trace& trace) : trace_(trace), join_(trace) {}

  // Either the kernels that some calls launched,
  void add(const Call& call);
  // or all, whether or not their calls are in the trace.
  void add_all();
  // By the kernel's signature, as CallStatistics names it.
  const std::map<std::string, Row>& rows() const { return rows_; }

 private:
  void add(const GpuWork& work);

  Trace& trace_;
  GpuJoin join_;
  std::map<std::string, Row> rows_;
  std::unordered_map<std::string_view, Row*> by_symbol_;
};

}  // namespace cudump
