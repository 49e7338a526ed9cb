// How full each GPU is. NVML tells that without a context, which a full GPU would have no room for.
#pragma once

#include <map>
#include <vector>

#include "base/result.h"

namespace cudump::hold {

struct GpuMemory {
  uint64_t free = 0, used = 0;
  std::map<int, uint64_t> by_process;  // In a container, these may be the pids of the world outside.

  static Result<std::vector<GpuMemory>> of_all();
};

}  // namespace cudump::hold
