// The driver's calls that take another process from running to locked to checkpointed, and back.
#pragma once

#include "driver/loaded_driver.h"

namespace cudump::hold {

class Checkpoints {
 public:
  static Result<Checkpoints> open(const std::string& library);

  Result<CUprocessState> state_of(int pid) const;
  // Waits for the work that the process has queued.
  Result<> lock(int pid, unsigned seconds) const;
  Result<> give_memory_back(int pid) const;
  // Each does nothing to a process that is past that step.
  Result<> restore(int pid) const;
  Result<> unlock(int pid) const;

 private:
  explicit Checkpoints(LoadedDriver driver) : driver_(std::move(driver)) {}

  LoadedDriver driver_;
};

}  // namespace cudump::hold
