#pragma once

#include <atomic>
#include <deque>

#include "trace/format/folder.h"

namespace cudump {

// Keeps a trace within --max-size or --last. Use it under the state lock.
class DiskBudget {
 public:
  // Fails if the trace, with all its processes on this host, would pass --max-size.
  Result<> claim(uint64_t size);
  // Under --last, deletes this process's oldest segments until the rest fit.
  void keep_newest(const std::filesystem::path& folder, SegmentName closed, uint64_t size);
  // Small enough that the unused ends of segments are a small part of a limit.
  static size_t largest_segment();

 private:
  std::atomic<uint64_t>* shared_total();

  std::atomic<uint64_t>* total_ = nullptr;
  std::atomic<uint64_t> own_total_ = 0;
  std::deque<std::pair<SegmentName, uint64_t>> closed_;
  uint64_t closed_size_ = 0;
};

}  // namespace cudump
