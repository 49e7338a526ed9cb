// Turns CUPTI's activity records into the trace's GPU work.
#pragma once

#include <atomic>
#include <optional>
#include <unordered_map>
#include <vector>

#include "dump/gpu_times/library.h"
#include "dump/record/clock.h"
#include "trace/write/lane_writer.h"

namespace cudump::gpu_times {

// For any thread.
class WorkLane {
 public:
  // One moment on the trace's clock and on CUPTI's.

  WorkLane();

  // The work number of a recorded call. It takes no lock.
  uint64_t claim(uint32_t correlation) noexcept;
  void store(const std::vector<const CUpti_Activity*>& records, Moment now, size_t dropped);
  void tell_losses() const;

 private:
  uint64_t widen(uint32_t correlation) const;
  uint64_t name_id(std::string_view name);

  std::atomic<uint64_t> recent_work_ = 0;
  // Only if calls are left out: the last claimed number for each value of the low bits.
  std::vector<std::atomic<uint64_t>> claimed_;
  std::optional<LaneWriter> writer_;
  std::unordered_map<std::string, uint64_t> name_ids_;
  uint64_t dropped_ = 0, untimed_ = 0;
};

}  // namespace cudump::gpu_times
