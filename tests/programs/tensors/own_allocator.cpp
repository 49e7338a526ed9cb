// An allocator that tells of its blocks through the public header, and hands one out while a copy still reads it.
#define CUDUMP_PLUGIN_C_ONLY
#include <cudump/plugin.h>

#include <array>

#include "support/driver.h"

int main() {
  using namespace cudump;
  constexpr size_t size = 4096;
  enter_primary_context();
  CUmodule module = nullptr;
  CUfunction fill = nullptr;
  check(cuModuleLoadData(&module,
                         ".version 8.0\n.target sm_80\n.address_size 64\n"
                         ".visible .entry _Z4fillPf(.param .u64 data) { ret; }"));
  check(cuModuleGetFunction(&fill, module, "_Z4fillPf"));
  CUdeviceptr slab = 0;
  void* host = nullptr;
  CUstream compute = nullptr, side = nullptr;
  check(cuMemAlloc(&slab, 4 * size));
  check(cuMemAllocHost(&host, size));
  check(cuStreamCreate(&compute, CU_STREAM_NON_BLOCKING));
  check(cuStreamCreate(&side, CU_STREAM_NON_BLOCKING));
  const auto take_and_fill = [&](CUdeviceptr block) {
    if (cudump_tensor_born) cudump_tensor_born(reinterpret_cast<void*>(block), size, 0);
    std::array<void*, 1> parameters{&block};
    check(cuLaunchKernel(fill, 1, 1, 1, 256, 1, 1, 0, compute, parameters.data(), nullptr));
  };

  take_and_fill(slab + size);
  check(cuStreamSynchronize(compute));
  check(cuMemcpyDtoHAsync(host, slab + size, size, side));
  if (cudump_tensor_freed) cudump_tensor_freed(reinterpret_cast<void*>(slab + size));
  take_and_fill(slab);
  take_and_fill(slab + size);
  check(cuCtxSynchronize());
}
