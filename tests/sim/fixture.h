#pragma once

#define __CUDA_API_VERSION_INTERNAL
#define DOCTEST_CONFIG_SUPER_FAST_ASSERTS
#include <cuda.h>
#include <doctest/doctest.h>

#define OK(call) REQUIRE_EQ(call, CUDA_SUCCESS)
#define FAILS(call, error) CHECK_EQ(call, CUDA_ERROR_##error)

// A fresh current context with one allocation.
struct InContext {
  static constexpr size_t size = 64;
  CUcontext context = nullptr;
  CUdeviceptr memory = 0;

  InContext() {
    OK(cuInit(0));
    OK(cuCtxCreate_v2(&context, 0, 0));
    OK(cuMemAlloc_v2(&memory, size));
  }
  ~InContext() { cuCtxDestroy_v2(context); }

  static int byte_at(CUdeviceptr address) {
    unsigned char byte = 0;
    OK(cuMemcpyDtoH_v2(&byte, address, 1));
    return byte;
  }
};

#define SIM_TEST(name) TEST_CASE_FIXTURE(InContext, name)
