// What an allocator says of the tensors that it cuts out of the driver's allocations: see docs/trace-format.md.
#pragma once

#include <cstdint>

namespace cudump {

// An allocator rounds a size up, and a large tensor may keep the rest of its segment. So up to this many bytes at the
// end of a tensor are not its own.
constexpr uint64_t most_slack_in(uint64_t size) {
  constexpr uint64_t large = 1 << 20, rounding = 512;
  return size > large ? large + rounding : rounding;
}

// The body of a record in a lane of tensors.
struct TensorEvent {
  enum class Kind : uint8_t { born, freed, refused };

  uint64_t address;
  uint64_t size;  // 0 when it is freed
  uint32_t python_stack;
  int16_t device;
  Kind kind;
  uint8_t unused = 0;
};

}  // namespace cudump
