// The driver API under its real symbol names, and the checks with which each function opens.
#pragma once

#ifndef __CUDA_API_VERSION_INTERNAL
#define __CUDA_API_VERSION_INTERNAL
#endif
#include <cuda.h>

#define SIM_API extern "C" CUresult

#define SIM_REQUIRE(condition, error) \
  if (!(condition)) return CUDA_ERROR_##error

#define SIM_TRY(call) \
  if (const CUresult failure = (call); failure != CUDA_SUCCESS) return failure
