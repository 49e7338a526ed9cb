// Device memory for the buffers of a capture, at the recorded addresses where the driver allows.
#pragma once

#include "replay/capture/launch.h"
#include "replay/memory/pages.h"

namespace cudump::replay {

class Placement {
 public:
  Placement(const LoadedDriver& driver, const Capture& capture) : driver_(driver), capture_(capture) {}

  // All but the module's variables. With `relocate`, the driver chooses all addresses.
  Result<> allocate(bool relocate);
  // A variable that the module lacks gets memory of its own, which its code does not use.
  Result<> find_globals(CUmodule module);

  CUdeviceptr address_of(size_t buffer) const { return addresses_[buffer]; }
  // Of those that are not variables: the loader chooses where those go.
  size_t moved_buffers() const;
  const Allocations& allocations() const { return allocations_; }

 private:
  Result<CUdeviceptr> plain_memory(size_t size);
  void place(const Span& span, CUdeviceptr address);

  const LoadedDriver& driver_;
  const Capture& capture_;
  std::vector<CUdeviceptr> addresses_ = std::vector<CUdeviceptr>(capture_.buffers.size());
  Allocations allocations_;
  std::optional<Pages> pages_;
  Releases releases_;
};

}  // namespace cudump::replay
