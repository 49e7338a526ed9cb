// Kernel launches, which are checked, and executed only if a test has implemented the kernel.

#include <bit>
#include <span>

#include "sim/driver.h"

namespace cudump::sim {
namespace {

// Reads the first and last byte, so that a bad pointer faults here as it does in the real driver.
void touch(const void* data, size_t size) {
  if (size == 0) return;
  const auto* bytes = static_cast<const volatile char*>(data);
  [[maybe_unused]] const int ends = bytes[0] + bytes[size - 1];
}

CUresult check_extra(void** extra, size_t needed) {
  const void* buffer = nullptr;
  const size_t* size = nullptr;
  for (; extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER) {
      buffer = extra[1];
    } else {
      SIM_REQUIRE(extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE, INVALID_VALUE);
      size = static_cast<const size_t*>(extra[1]);
    }
  }
  const size_t given = buffer && size ? *size : 0;
  SIM_REQUIRE(given >= needed && given <= max_parameter_bytes, INVALID_VALUE);
  touch(buffer, given);
  return CUDA_SUCCESS;
}

CUresult check_shape(const std::array<unsigned, 3>& grid, const std::array<unsigned, 3>& block) {
  constexpr std::array<unsigned, 3> max_grid{INT32_MAX, UINT16_MAX, UINT16_MAX};
  constexpr std::array<unsigned, 3> max_block{max_threads_per_block, max_threads_per_block, 64};
  for (size_t axis = 0; axis < 3; ++axis) {
    SIM_REQUIRE(grid[axis] > 0 && grid[axis] <= max_grid[axis], INVALID_VALUE);
    SIM_REQUIRE(block[axis] > 0 && block[axis] <= max_block[axis], INVALID_VALUE);
  }
  SIM_REQUIRE(block[0] * block[1] * block[2] <= max_threads_per_block, INVALID_VALUE);
  return CUDA_SUCCESS;
}

CUresult launch_on(CUstream stream, const Launch& launch) {
  SIM_ENTER_CONTEXT();
  SIM_REQUIRE(find_stream(stream), INVALID_HANDLE);
  SIM_TRY(check_launch(launch));
  return submit(lock, stream,
                {.type = CU_GRAPH_NODE_TYPE_KERNEL, .kernel = launch.function, .on_host = host_work(launch)});
}

// For the old calls that set parameters one by one.
CUresult set_parameter(CUfunction function, int offset, const void* value, size_t size) {
  SIM_ENTER();
  SIM_REQUIRE(driver().functions.find(function), INVALID_HANDLE);
  SIM_REQUIRE(value && offset >= 0 && offset + size <= max_parameter_bytes, INVALID_VALUE);
  touch(value, size);
  return CUDA_SUCCESS;
}

CUresult check_limit(CUfunction function, size_t value, size_t limit) {
  SIM_ENTER();
  SIM_REQUIRE(driver().functions.find(function), INVALID_HANDLE);
  SIM_REQUIRE(value <= limit, INVALID_VALUE);
  return CUDA_SUCCESS;
}

}  // namespace

CUresult check_launch(const Launch& launch) {
  SIM_FIND(function, find_launchable(launch.function), INVALID_HANDLE);
  SIM_TRY(check_shape(launch.grid, launch.block));
  const unsigned max_shared = function_attribute(*function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
  if (launch.shared_bytes > max_shared)
    return refuse(CUDA_ERROR_INVALID_VALUE, "The launch asks for more shared memory than the kernel's limit of " +
                                                std::to_string(max_shared) + " bytes");
  SIM_REQUIRE(!(launch.parameters && launch.extra), INVALID_VALUE);
  const auto& layout = function->code.parameters;
  if (launch.extra) return check_extra(launch.extra, layout.empty() ? 0 : layout.back().offset + layout.back().size);
  for (size_t i = 0; i < layout.size(); ++i) {
    SIM_REQUIRE(launch.parameters && launch.parameters[i], INVALID_VALUE);
    touch(launch.parameters[i], layout[i].size);
  }
  return CUDA_SUCCESS;
}

SIM_API cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                       unsigned block_y, unsigned block_z, unsigned shared, CUstream stream, void** parameters,
                       void** extra) {
  return launch_on(stream,
                   {function, {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared, parameters, extra});
}

SIM_API cuLaunchCooperativeKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                                  unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                                  CUstream stream, void** parameters) {
  return cuLaunchKernel(function, grid_x, grid_y, grid_z, block_x, block_y, block_z, shared, stream, parameters,
                        nullptr);
}

SIM_API cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction function, void** parameters, void** extra) {
  SIM_ENTER_CONTEXT();
  SIM_REQUIRE(find_launchable(function), INVALID_HANDLE);
  lock.unlock();
  SIM_REQUIRE(config && (config->attrs || config->numAttrs == 0), INVALID_VALUE);
  touch(config->attrs, config->numAttrs * sizeof(CUlaunchAttribute));
  Launch launch{function,
                {config->gridDimX, config->gridDimY, config->gridDimZ},
                {config->blockDimX, config->blockDimY, config->blockDimZ},
                config->sharedMemBytes,
                parameters,
                extra};
  for (const CUlaunchAttribute& attribute : std::span(config->attrs, config->numAttrs))
    if (std::bit_cast<unsigned>(attribute.id) == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
      launch.cluster = {attribute.value.clusterDim.x, attribute.value.clusterDim.y, attribute.value.clusterDim.z};
  return launch_on(config->hStream, launch);
}

SIM_API cuLaunchCooperativeKernelMultiDevice(CUDA_LAUNCH_PARAMS* launches, unsigned count, unsigned /*flags*/) {
  SIM_REQUIRE(initialised(), NOT_INITIALIZED);
  SIM_REQUIRE(launches && count > 0 && count <= device_count, INVALID_VALUE);
  for (const CUDA_LAUNCH_PARAMS* one = launches; one != launches + count; ++one) {
    SIM_TRY(launch_on(one->hStream, {one->function,
                                     {one->gridDimX, one->gridDimY, one->gridDimZ},
                                     {one->blockDimX, one->blockDimY, one->blockDimZ},
                                     one->sharedMemBytes,
                                     one->kernelParams,
                                     nullptr}));
  }
  return CUDA_SUCCESS;
}

SIM_API cuFuncSetBlockShape(CUfunction handle, int x, int y, int z) {
  SIM_ENTER();
  SIM_FIND(function, driver().functions.find(handle), INVALID_HANDLE);
  const std::array shape{static_cast<unsigned>(x), static_cast<unsigned>(y), static_cast<unsigned>(z)};
  SIM_TRY(check_shape({1, 1, 1}, shape));
  return put(&function->block_shape, shape);
}

SIM_API cuFuncSetSharedSize(CUfunction function, unsigned size) {
  return check_limit(function, size, default_shared_memory);
}
SIM_API cuParamSetSize(CUfunction function, unsigned size) { return check_limit(function, size, max_parameter_bytes); }
SIM_API cuParamSeti(CUfunction function, int offset, unsigned value) {
  return set_parameter(function, offset, &value, sizeof value);
}
SIM_API cuParamSetf(CUfunction function, int offset, float value) {
  return set_parameter(function, offset, &value, sizeof value);
}
SIM_API cuParamSetv(CUfunction function, int offset, void* value, unsigned size) {
  return set_parameter(function, offset, value, size);
}

SIM_API cuLaunchGridAsync(CUfunction handle, int width, int height, CUstream stream) {
  SIM_ENTER_CONTEXT();
  SIM_FIND(function, driver().functions.find(handle), INVALID_HANDLE);
  SIM_TRY(check_shape({static_cast<unsigned>(width), static_cast<unsigned>(height), 1}, function->block_shape));
  return submit(lock, stream, {.type = CU_GRAPH_NODE_TYPE_KERNEL});
}

SIM_API cuLaunchGrid(CUfunction function, int width, int height) {
  return cuLaunchGridAsync(function, width, height, nullptr);
}
SIM_API cuLaunch(CUfunction function) { return cuLaunchGridAsync(function, 1, 1, nullptr); }

}  // namespace cudump::sim
