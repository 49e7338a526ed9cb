// Calls that the tracer itself makes of the driver. They are counted in the trace, and not recorded.
#pragma once

#include <string_view>
#include <utility>
#include <vector>

#include "api/headers.h"
#include "dump/lanes.h"

namespace cudump {

// By name, because the driver may have a function where the headers of this build do not. So each argument must have
// the size of the function's own. Hold no state lock.
class OwnCalls {
 public:
  OwnCalls() = default;
  OwnCalls(const OwnCalls&) = delete;
  OwnCalls& operator=(const OwnCalls&) = delete;
  ~OwnCalls();

  template <class... Arguments>
  CUresult operator()(std::string_view name, Arguments... arguments) {
    void* const function = count_call(name);
    if (!function) return CUDA_ERROR_NOT_SUPPORTED;
    const OwnCallScope own;
    return reinterpret_cast<CUresult (*)(Arguments...)>(function)(arguments...);
  }

 private:
  struct Function {
    std::string_view name;
    void* address;
    uint64_t calls;
  };

  void* count_call(std::string_view name);

  std::vector<Function> functions_;
};

}  // namespace cudump
