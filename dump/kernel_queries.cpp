#include "dump/kernel_queries.h"

#include "dump/own_calls.h"

namespace cudump {

// Nothing tells the two kinds of handle apart but that each query refuses the other's.

std::string query_kernel_name(const void* handle) {
  for (const char* function : {"cuKernelGetName", "cuFuncGetName"})
    if (const char* name = nullptr; OwnCalls()(function, &name, handle) == CUDA_SUCCESS && name) return name;
  return {};
}

std::optional<std::vector<KernelParameter>> query_kernel_layout(const void* handle) {
  for (const char* function : {"cuKernelGetParamInfo", "cuFuncGetParamInfo"}) {
    OwnCalls query;
    std::vector<KernelParameter> parameters;
    CUresult result = CUDA_SUCCESS;
    for (size_t offset = 0, size = 0;
         parameters.size() <= largest_parameter_block &&
         (result = query(function, handle, parameters.size(), &offset, &size)) == CUDA_SUCCESS;)
      parameters.push_back({static_cast<uint32_t>(offset), static_cast<uint32_t>(size)});
    if (result == CUDA_ERROR_INVALID_VALUE) return parameters;  // the index is past the last
  }
  return std::nullopt;
}

}  // namespace cudump
