// Stands in for PyTorch's libc10: the functions that its caching allocator tells of each block.
#include "c10.h"

namespace {
int64_t reported = 0;
}  // namespace

void c10::reportMemoryUsageToProfiler(void* /*block*/, Size size, size_t allocated, size_t reserved, Device device) {
  reported += size + static_cast<int64_t>(allocated + reserved) + device.index;
}

void c10::reportOutOfMemoryToProfiler(Size size, size_t allocated, size_t reserved, Device device) {
  reported += size + static_cast<int64_t>(allocated + reserved) + device.index;
}

// A sum of the arguments that PyTorch's own profiler would have seen.
extern "C" int64_t profiled() { return reported; }
