// Filling device memory with 8-, 16- and 32-bit values.
#include <cstring>

#include "sim/driver.h"

namespace cudump::sim {
namespace {

template <class Value>
CUresult fill_rows(CUdeviceptr to, size_t pitch, Value value, size_t width, size_t height, CUstream stream = nullptr) {
  SIM_ENTER_CONTEXT();
  return submit(lock, stream,
                {.type = CU_GRAPH_NODE_TYPE_MEMSET, .fill = {to, pitch, value, sizeof value, width, height}});
}

}  // namespace

CUresult check_fill(const CUDA_MEMSET_NODE_PARAMS& fill) {
  const size_t element = fill.elementSize;
  SIM_REQUIRE(element == 1 || element == 2 || element == 4, INVALID_VALUE);
  if (fill.width == 0 || fill.height == 0) return CUDA_SUCCESS;
  size_t row = 0;
  size_t span = 0;
  SIM_REQUIRE(!__builtin_mul_overflow(fill.width, element, &row) && fill.dst % element == 0, INVALID_VALUE);
  SIM_REQUIRE(fill.height == 1 || (fill.pitch >= row && fill.pitch % element == 0), INVALID_VALUE);
  SIM_REQUIRE(!__builtin_mul_overflow(fill.height - 1, fill.pitch, &span) && !__builtin_add_overflow(span, row, &span),
              INVALID_VALUE);
  SIM_REQUIRE(can_access(fill.dst, span, CU_MEM_ACCESS_FLAGS_PROT_READWRITE), INVALID_VALUE);
  return CUDA_SUCCESS;
}

CUresult run_fill(const CUDA_MEMSET_NODE_PARAMS& fill) {
  SIM_TRY(check_fill(fill));
  for (size_t y = 0; y < fill.height && fill.width > 0; ++y) {
    char* row = bytes_at(fill.dst + y * fill.pitch);
    if (fill.elementSize == 1) {
      std::memset(row, static_cast<int>(fill.value), fill.width);
      continue;
    }
    for (size_t x = 0; x < fill.width; ++x) std::memcpy(row + x * fill.elementSize, &fill.value, fill.elementSize);
  }
  return CUDA_SUCCESS;
}

#define SIM_MEMSETS(bits, Value)                                                                           \
  SIM_API cuMemsetD##bits##_v2(CUdeviceptr to, Value value, size_t count) {                                \
    return fill_rows(to, 0, value, count, 1);                                                              \
  }                                                                                                        \
  SIM_API cuMemsetD##bits##Async(CUdeviceptr to, Value value, size_t count, CUstream stream) {             \
    return fill_rows(to, 0, value, count, 1, stream);                                                      \
  }                                                                                                        \
  SIM_API cuMemsetD2D##bits##_v2(CUdeviceptr to, size_t pitch, Value value, size_t width, size_t height) { \
    return fill_rows(to, pitch, value, width, height);                                                     \
  }                                                                                                        \
  SIM_API cuMemsetD2D##bits##Async(CUdeviceptr to, size_t pitch, Value value, size_t width, size_t height, \
                                   CUstream stream) {                                                      \
    return fill_rows(to, pitch, value, width, height, stream);                                             \
  }

SIM_MEMSETS(8, unsigned char)
SIM_MEMSETS(16, unsigned short)
SIM_MEMSETS(32, unsigned)

}  // namespace cudump::sim
