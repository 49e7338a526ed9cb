// How a test implements a kernel on the host: a function with the kernel's name, in the library that
// CUDUMP_SIM_KERNELS names.
#pragma once

#include <array>
#include <cstddef>

namespace cudump::sim {

struct HostLaunch {
  std::array<unsigned, 3> grid, block;
  std::array<unsigned, 3> cluster;  // zeros if the launch has no such attribute
  unsigned shared_bytes;
  const void* const* parameters;
  const char* ptx;  // of its module; empty for another kind of image
  // The address of a variable of its module, or null.
  void* (*global)(const HostLaunch& launch, const char* name);
  const void* module;
};

// It runs once for the whole grid, and may not call the driver.
using HostKernel = void(const HostLaunch& launch);

}  // namespace cudump::sim
