#include "dump/kernel_queries.h"

#include "api/headers.h"
#include "dump/attach.h"
#include "dump/lanes.h"
#include "dump/recording.h"
#include "dump/slow_path.h"

namespace cudump {
namespace {

// By name, because the driver may have it where the headers of this build do not.
class Query {
 public:
  explicit Query(const char* name) : name_(name) {
    with_lock([&] { function_ = real_function(name); });
  }
  Query(const Query&) = delete;
  Query& operator=(const Query&) = delete;
  ~Query() {
    if (calls_ != 0) with_lock([&] { Recording::get().count_own_calls(name_, calls_); });
  }

  template <class... Arguments>
  CUresult operator()(Arguments... arguments) {
    if (!function_) return CUDA_ERROR_NOT_SUPPORTED;
    ++calls_;
    const bool outer = std::exchange(this_thread.in_own_call, true);
    const CUresult result = reinterpret_cast<CUresult (*)(Arguments...)>(function_)(arguments...);
    this_thread.in_own_call = outer;
    return result;
  }

 private:
  const char* name_;
  void* function_ = nullptr;
  uint64_t calls_ = 0;
};

}  // namespace

// Nothing tells the two kinds of handle apart but that each query refuses the other's.

std::string query_kernel_name(const void* handle) {
  for (const char* function : {"cuKernelGetName", "cuFuncGetName"})
    if (const char* name = nullptr; Query(function)(&name, handle) == CUDA_SUCCESS && name) return name;
  return {};
}

std::optional<std::vector<KernelParameter>> query_kernel_layout(const void* handle) {
  for (const char* function : {"cuKernelGetParamInfo", "cuFuncGetParamInfo"}) {
    Query query(function);
    std::vector<KernelParameter> parameters;
    CUresult result = CUDA_SUCCESS;
    for (size_t offset = 0, size = 0; parameters.size() <= largest_parameter_block &&
                                      (result = query(handle, parameters.size(), &offset, &size)) == CUDA_SUCCESS;)
      parameters.push_back({static_cast<uint32_t>(offset), static_cast<uint32_t>(size)});
    if (result == CUDA_ERROR_INVALID_VALUE) return parameters;  // the index is past the last
  }
  return std::nullopt;
}

}  // namespace cudump
