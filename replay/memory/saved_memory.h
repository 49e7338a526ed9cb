// Copies of the memory that a launch can reach.
#pragma once

#include "driver/driver.h"
#include "replay/memory/allocations.h"

namespace cudump::replay {

struct SavedPart {
  uint64_t recorded, actual;
  std::string bytes;
};

// What the recorded `words` point to, and all that pointers in there lead to, in parts of at most a Piece's size.
// `most` is as for Allocations::reached_from. The GPU must be idle.
Result<std::vector<SavedPart>> save_reached(const Driver& driver, const Allocations& live, std::vector<uint64_t> words,
                                            uint64_t most);
Result<> restore_saved(const Driver& driver, const std::vector<SavedPart>& parts);

}  // namespace cudump::replay
