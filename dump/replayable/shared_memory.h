// The memory that both the host and kernels can touch: pinned, registered and managed.
#pragma once

#include <set>

#include "dump/data/device.h"
#include "dump/replayable/reach.h"
#include "trace/data/host_data.h"

namespace cudump::replayable {

// For one thread at a time.
class SharedMemory {
 public:
  struct Allocation {
    uint64_t address = 0, size = 0;
    bool is_managed = false;
    bool has_escaped = false;  // Memory or code holds a pointer to it, so any kernel may reach it.
    // A hash of each page as a replay will have it by now, or 0.
    std::vector<uint64_t> pages = {};
  };

  bool empty() const { return allocations_.empty(); }
  void add(Allocation allocation);
  void add_alias(uint64_t alias, uint64_t address);
  std::optional<Allocation> take(uint64_t address);

  Reach reach_of(const data::Request& request, data::Device& device);
  void add_escaped(Reach& reach) const;
  bool holds_any(const Reach& reach);

  // Each adds to `data` what a replay would otherwise lack, or cannot check.
  Result<> give_allocations(Reach& reach, data::Device& device, HostData& data);
  void check_allocations(const Reach& reach, HostData& data);
  Result<> give_ranges(const std::vector<Range>& ranges, HostData& data);
  void check_ranges(const std::vector<Range>& ranges, HostData& data);

  // A kernel that reaches only a few bytes may be waiting for the host to set them, as XLA's timers do.
  bool are_flags(const Reach& reach) const;
  void watch_flags(const Reach& reach);
  // Each is given once, when it has changed. False once none is left to watch.
  Result<bool> give_flags(HostData& data);

 private:
  // Changes an alias into the host's address.
  Allocation* find(uint64_t& address);
  std::optional<Range> on_host(Range range, data::Device& device);
  Result<> give(uint64_t address, uint64_t size, HostData& data);
  void forget(uint64_t address, uint64_t size);

  std::map<uint64_t, Allocation> allocations_;
  std::set<uint64_t> flags_;
  std::map<uint64_t, uint64_t> aliases_;  // where the device has other addresses than the host
};

}  // namespace cudump::replayable
