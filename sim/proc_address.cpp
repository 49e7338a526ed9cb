// Looking functions up by name and CUDA version.
#include <cstring>
#include <utility>

#include "sim/api.h"
#include "sim/entry_points.h"

namespace cudump::sim {

SIM_API cuGetProcAddress_v2(const char* symbol, void** function, int version, cuuint64_t flags,
                            CUdriverProcAddressQueryResult* status) {
  SIM_REQUIRE(symbol && function && version <= CUDA_VERSION, INVALID_VALUE);
  SIM_REQUIRE(flags <= CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM, INVALID_VALUE);
  const bool per_thread = flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM;
  const auto rank = [](const EntryPoint& entry) { return std::pair(entry.version, entry.per_thread); };

  const EntryPoint* best = nullptr;
  auto outcome = CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
  for (const EntryPoint& entry : entry_points()) {
    if (std::strcmp(entry.name, symbol) != 0) continue;
    outcome = CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT;
    if (entry.version > version || (entry.per_thread && !per_thread)) continue;
    if (!best || rank(entry) > rank(*best)) best = &entry;
  }
  *function = best ? best->address : nullptr;
  if (status) *status = best ? CU_GET_PROC_ADDRESS_SUCCESS : outcome;
  return CUDA_SUCCESS;
}

SIM_API cuGetProcAddress(const char* symbol, void** function, int version, cuuint64_t flags) {
  SIM_REQUIRE(function, INVALID_VALUE);
  void* found = nullptr;
  SIM_TRY(cuGetProcAddress_v2(symbol, &found, version, flags, nullptr));
  SIM_REQUIRE(found, NOT_FOUND);
  *function = found;
  return CUDA_SUCCESS;
}

}  // namespace cudump::sim
