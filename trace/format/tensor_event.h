// What an allocator says of the tensors that it cuts out of the driver's allocations: see docs/trace-format.md.
#pragma once

#include <cstdint>

namespace cudump {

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
