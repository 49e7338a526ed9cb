#pragma once

#include <atomic>
#include <filesystem>

#include "base/result.h"

namespace cudump {

// Keeps a trace within --max-size. The processes of a host add up their sizes in one mapped word; hosts cannot share
// one. For any thread.
class DiskBudget {
 public:
  // A limit of 0 is none.
  DiskBudget(const std::filesystem::path& trace, uint64_t limit);
  DiskBudget(const DiskBudget&) = delete;
  DiskBudget& operator=(const DiskBudget&) = delete;
  ~DiskBudget();

  Result<> claim(uint64_t size);
  // Whatever the limit says. It is negative for what has been deleted.
  void add(int64_t size) { *total_ += static_cast<uint64_t>(size); }

 private:
  uint64_t limit_;
  std::atomic<uint64_t> own_total_ = 0;
  std::atomic<uint64_t>* total_ = &own_total_;
};

}  // namespace cudump
