// Device memory over time, for `stats --memory`.
#pragma once

#include "analysis/model/device_usage.h"
#include "trace/read/run.h"

namespace cudump {

struct MemoryReport {
  struct Device : model::DeviceUsage::Device {
    const Process* process;
    int number;
    int64_t slice_length;
  };

  std::vector<Device> devices;
  std::vector<std::string> doubts;  // why the figures may be wrong

  // The report refers to the trace.
  static MemoryReport of(Run& run);
  std::string text() const;
  std::string json() const;
  std::string csv() const;
};

}  // namespace cudump
