// Launches that fault or hang, and the driver's log.
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "base/numbers.h"
#include "sim/driver.h"

namespace cudump::sim {
namespace {

#if CUDA_VERSION >= 12090
struct Listener {
  CUlogsCallback callback;
  void* data;
};
// Under the lock. A listener may come before cuInit.
constinit std::array<Listener, 8> listeners{};
#endif

}  // namespace

bool read_stall(Stall& stall) {
  const char* const given = std::getenv("CUDUMP_SIM_STALL");
  if (!given || !*given) return true;
  const std::string_view text = given;
  const size_t first = text.find(':'), second = text.rfind(':');
  const auto launch = parse_number(text.substr(first + 1, second - first - 1));
  const auto error = parse_number<uint16_t>(text.substr(second + 1));
  if (first == second || !launch || !error || *error > CUDA_ERROR_UNKNOWN) {
    std::fputs("cudump simulator: CUDUMP_SIM_STALL must be KERNEL:LAUNCH:ERROR\n", stderr);
    return false;
  }
  stall = {std::string(text.substr(0, first)), *launch, static_cast<CUresult>(*error)};
  return true;
}

bool passes_stall(const Work& work) {
  Stall& stall = driver().stall;
  const Function* const function = stall.launches_left != 0 && work.kernel ? find_launchable(work.kernel) : nullptr;
  if (function && function->code.name == stall.kernel) {
    --stall.launches_left;
    stall.has_come = stall.launches_left == 0;
  }
  return !stall.has_come;
}

CUresult wait_for_device(Lock& lock) {
  const Stall& stall = driver().stall;
  if (!stall.has_come) return CUDA_SUCCESS;
  if (stall.error != CUDA_SUCCESS) return stall.error;
  lock.unlock();
  while (true) pause();
}

CUresult refuse(CUresult error, [[maybe_unused]] const std::string& reason) {
#if CUDA_VERSION >= 12090
  std::string text = reason;
  for (const auto& [callback, data] : listeners)
    if (callback) callback(data, CU_LOG_LEVEL_ERROR, text.data(), text.size());
#endif
  return error;
}

#if CUDA_VERSION >= 12090
SIM_API cuLogsRegisterCallback(CUlogsCallback callback, void* data, CUlogsCallbackHandle* handle) {
  SIM_REQUIRE(callback, INVALID_VALUE);
  const Lock lock = lock_driver();
  auto* const free = std::ranges::find(listeners, nullptr, &Listener::callback);
  SIM_REQUIRE(free != listeners.end(), OUT_OF_MEMORY);
  *free = {callback, data};
  put_optional(handle, reinterpret_cast<CUlogsCallbackHandle>(free));
  return CUDA_SUCCESS;
}

SIM_API cuLogsUnregisterCallback(CUlogsCallbackHandle handle) {
  const Lock lock = lock_driver();
  const auto is_it = [&](const Listener& one) { return one.callback && &one == static_cast<const void*>(handle); };
  auto* const found = std::ranges::find_if(listeners, is_it);
  SIM_REQUIRE(found != listeners.end(), INVALID_VALUE);
  *found = {};
  return CUDA_SUCCESS;
}
#endif

}  // namespace cudump::sim
