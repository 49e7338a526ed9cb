// The memory that a launch can reach, copied to the host before and after it.
#pragma once

#include "dump/data/device.h"

namespace cudump::data {

// Keep one for all launches: fresh pages cost more than the copies.
class Snapshot {
 public:
  struct Buffer {
    Allocation allocation;
    size_t offset;
  };

  // Reads these allocations, and all that pointers in them lead to. Fails if that is more than `limit` bytes.
  Result<> read_before(Device& device, const std::vector<const Allocation*>& roots, uint64_t limit);
  Result<> read_after(Device& device);

  // The roots come first.
  const std::vector<Buffer>& buffers() const { return buffers_; }
  std::string_view before(const Buffer& buffer) const { return {&before_[buffer.offset], buffer.allocation.size}; }
  std::string_view after(const Buffer& buffer) const { return {&after_[buffer.offset], buffer.allocation.size}; }

 private:
  std::vector<Buffer> buffers_;
  std::string before_, after_;
};

// What the parameters point to, in their order, and then the module's variables.
std::vector<const Allocation*> roots_of(const Launch& launch, Device& device);

}  // namespace cudump::data
