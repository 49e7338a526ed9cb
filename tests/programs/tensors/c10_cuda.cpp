// Stands in for libc10_cuda, which calls libc10. The allocator itself is in python/tiny_torch.py.
#include "c10.h"

extern "C" void report_block(void* block, int64_t size, int8_t device_type) {
  c10::reportMemoryUsageToProfiler(block, static_cast<c10::Size>(size), 1, 2, {device_type, 0});
}

extern "C" void report_refusal(int64_t size) {
  c10::reportOutOfMemoryToProfiler(static_cast<c10::Size>(size), 1, 2, {1, 0});
}
