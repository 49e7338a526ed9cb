// Device memory over time, for `stats --memory`.
#pragma once

#include "analysis/memory/growth.h"
#include "analysis/memory/ledger.h"

namespace cudump::memory {

// It refers to the run and the stacks that it was made with.
struct Report {
  struct Device {
    const Process* process;
    int number;
    const Blocks* blocks;
    const TensorAccount* tensors;  // null if it had none
    const Lines* lines;
    std::optional<Growth> growth = {};

    // "Process 1234, device 0"
    std::string title() const;
  };

  std::vector<Device> devices;
  std::vector<std::string> doubts;  // why the figures may be wrong
  std::map<const Process*, std::unique_ptr<Ledger>> ledgers;

  static Report of(Run& run, StackFormat& stacks);
};

std::string report_text(const Report& report);
std::string report_json(const Report& report);
std::string report_csv(const Report& report);
std::string report_html(const Report& report, std::string_view trace_name);

inline double seconds(int64_t nanoseconds) { return static_cast<double>(nanoseconds) / 1e9; }

}  // namespace cudump::memory
