#include "dump/kernels/kernel_registry.h"
#include "dump/record/own_calls.h"

namespace cudump {
namespace {

template <class Query>
std::optional<std::vector<KernelParameter>> layout_from(const Query& query) {
  std::vector<KernelParameter> parameters;
  while (parameters.size() <= largest_parameter_block) {
    size_t offset = 0, size = 0;
    const CUresult result = query(parameters.size(), &offset, &size);
    if (result == CUDA_ERROR_INVALID_VALUE) return parameters;  // the index is past the last
    if (result != CUDA_SUCCESS) break;
    parameters.push_back({static_cast<uint32_t>(offset), static_cast<uint32_t>(size)});
  }
  return std::nullopt;
}

}  // namespace

// Nothing tells the two kinds of handle apart but that each query refuses the other's.
std::string query_kernel_name(const void* handle) {
  const OwnCalls driver;
  const char* name = nullptr;
  if (CUDUMP_ASK(driver, cuKernelGetName, &name, as_handle<CUkernel>(handle)) == CUDA_SUCCESS && name) return name;
  if (CUDUMP_ASK(driver, cuFuncGetName, &name, as_handle<CUfunction>(handle)) == CUDA_SUCCESS && name) return name;
  return {};
}

std::optional<std::vector<KernelParameter>> query_kernel_layout(const void* handle) {
  const OwnCalls driver;
  auto layout = layout_from(
      [&](auto... rest) { return CUDUMP_ASK(driver, cuKernelGetParamInfo, as_handle<CUkernel>(handle), rest...); });
  if (layout) return layout;
  return layout_from(
      [&](auto... rest) { return CUDUMP_ASK(driver, cuFuncGetParamInfo, as_handle<CUfunction>(handle), rest...); });
}

}  // namespace cudump
