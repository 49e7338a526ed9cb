// Device memory for the buffers of a capture, at the recorded addresses where the driver allows.
#pragma once

#include "replay/launch.h"
#include "trace/calls/capture.h"

namespace cudump::replay {

class Placement {
 public:
  Placement(const LoadedDriver& driver, const Capture& capture) : driver_(driver), capture_(capture) {}

  // All but the module's variables. With `relocate`, none gets its recorded address.
  Result<> allocate(bool relocate);
  // A variable that the module lacks gets memory of its own, which its code does not use.
  Result<> find_globals(CUmodule module);

  CUdeviceptr address_of(size_t buffer) const { return addresses_[buffer]; }
  // Of those that are not variables: the loader chooses where those go.
  size_t moved_buffers() const;
  // Each changes the pointers into buffers that have moved, and gives their number.
  size_t relocate_memory(std::string& bytes) const;
  size_t relocate_parameter(std::string& bytes) const;

 private:
  struct Span {
    uint64_t begin, end;
  };

  std::vector<Span> spans(uint64_t unit) const;
  Result<> map(uint64_t granule, bool relocate);
  Result<> allocate_plainly();
  Result<CUdeviceptr> plain_memory(size_t size);
  void place(const Span& span, CUdeviceptr address);
  bool relocate_word(char* at, uint64_t word) const;

  const LoadedDriver& driver_;
  const Capture& capture_;
  std::vector<CUdeviceptr> addresses_ = std::vector<CUdeviceptr>(capture_.buffers.size());
  std::map<uint64_t, size_t> globals_, allocations_;  // by recorded address
  Releases releases_;
};

}  // namespace cudump::replay
