#pragma once

#include <cstddef>
#include <cstdint>

namespace c10 {

struct Device {
  int8_t type, index;
};

#ifdef OTHER_VERSION
using Size = int32_t;
#else
using Size = int64_t;
#endif

// NOLINTBEGIN(readability-identifier-naming)
void reportMemoryUsageToProfiler(void* block, Size size, size_t allocated, size_t reserved, Device device);
void reportOutOfMemoryToProfiler(Size size, size_t allocated, size_t reserved, Device device);
// NOLINTEND(readability-identifier-naming)

}  // namespace c10
