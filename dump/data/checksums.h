// `run --checksums`: the tags of copies and launches.
#pragma once

#include "dump/data/hashes.h"
#include "dump/data/snapshot.h"
#include "dump/record/watcher.h"

namespace cudump::data {

// Knows the program's device allocations, and which parts of them have been written.
class Checksums {
 public:
  // Each call that succeeded, in order.
  void note_allocations(const Request& request);
  void note_writes(const Request& request);
  // Something may have been written unseen, so no byte is known to be stale any more.
  void lose_track();

  // All that a graph may reach.
  std::vector<const Allocation*> allocations(Device& device) const;
  void tag_launch(const Snapshot& snapshot, Device& device, Tags& tags);
  // Once they have ended.
  static void tag_copies(const std::vector<Request::Copy>& copies, Device& device, Tags& tags);

 private:
  struct Known {
    uint64_t size;
    Written written;
  };

  void forget(uint64_t address, uint64_t size);
  std::map<uint64_t, Known>::iterator first_at_or_above(uint64_t address);

  std::map<uint64_t, Known> known_;
};

}  // namespace cudump::data
