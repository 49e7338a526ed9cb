#pragma once

#include <unordered_map>

#include "trace/calls/gpu_work.h"
#include "trace/read/lanes.h"
#include "trace/read/run.h"

namespace cudump {

// Streams a process's work, roughly in the order that it ended. What is missing or damaged goes to the trace's gaps.
class GpuWorkReader {
 public:
  GpuWorkReader(Run& run, const Process& process);

  // Nothing at the end. It lives until the next.
  const GpuWork* next();

 private:
  bool decode_work(Record record);
  std::string_view name_of(uint64_t id);

  Run& run_;
  const Process& process_;
  std::optional<RecordReader> records_;  // a text log has none
  std::unordered_map<uint64_t, std::string_view> names_;
  size_t names_read_ = 0;
  GpuWork work_;
};

}  // namespace cudump
