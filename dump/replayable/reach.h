#pragma once

#include <map>
#include <vector>

#include "trace/effects/range.h"

namespace cudump::replayable {

// The host's memory that a call or a graph may touch.
struct Reach {
  // The allocations that kernels point into. True for those whose changes are surely the kernel's: a word in a struct
  // may be stale, and lead to a pinned block that another thread is filling.
  std::map<uint64_t, bool> allocations;
  std::vector<Range> reads, writes;  // of copies and the like

  bool empty() const { return allocations.empty() && reads.empty() && writes.empty(); }
  void add(const Reach& other) {
    for (const auto& [address, is_sure] : other.allocations) allocations[address] |= is_sure;
    add_new(reads, other.reads);
    add_new(writes, other.writes);
  }

 private:
  static void add_new(std::vector<Range>& known, const std::vector<Range>& ranges) {
    for (const Range& range : ranges)
      if (std::ranges::find(known, range) == known.end()) known.push_back(range);
  }
};

}  // namespace cudump::replayable
