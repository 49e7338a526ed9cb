// `run --capture`: storing launches.
#pragma once

#include "dump/data/snapshot.h"

namespace cudump::data {

class Captures {
 public:
  Result<Capture> store_inputs(const Launch& launch, uint64_t ordinal, const Snapshot& snapshot, Device& device);
  // `ended` says why there are no outputs, if there are none.
  void store_outputs(Capture& capture, const Snapshot& snapshot, Result<> ended);

 private:
  uint64_t last_id_ = 0;
};

}  // namespace cudump::data
