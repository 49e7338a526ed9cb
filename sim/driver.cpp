// Start-up, the lock and the test switches.
#include "sim/driver.h"

#include <pthread.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "base/numbers.h"

namespace cudump::sim {
namespace {

constexpr size_t default_device_memory = size_t{16} << 30;

// Neither has a constructor or destructor to run, so calls work at any point in a process's life.
constinit std::mutex mutex;
constinit std::atomic<Driver*> state{nullptr};
constinit thread_local uint64_t calls = 0;

// A child must not inherit the lock from a thread that it doesn't have.
[[gnu::constructor]] void hold_lock_across_fork() {
  pthread_atfork([] { mutex.lock(); }, [] { mutex.unlock(); }, [] { mutex.unlock(); });
}

// Leaves `value` alone if the variable is unset. False if it is not a number.
bool read_switch(const char* name, size_t& value) {
  const char* text = std::getenv(name);
  if (!text || !*text) return true;
  const std::optional<size_t> number = parse_number(text);
  value = number.value_or(value);
  if (number) return true;
  std::fprintf(stderr, "cudump simulator: %s must be a whole number\n", name);
  return false;
}

CUresult profiler_switch() {
  SIM_ENTER_CONTEXT();
  return CUDA_SUCCESS;
}

}  // namespace

bool initialised() { return state.load(std::memory_order_acquire) != nullptr; }
Lock lock_driver() {
  ++calls;
  return Lock(mutex);
}
uint64_t& calls_of_thread() { return calls; }
Driver& driver() { return *state.load(std::memory_order_relaxed); }

// By this symbol the tracer knows that a library is the simulator.
extern "C" const char cudump_simulator[] = "cudump simulator";

extern "C" [[gnu::weak]] void __lsan_ignore_object(const void*);

SIM_API cuInit(unsigned flags) {
  SIM_REQUIRE(flags == 0, INVALID_VALUE);
  void* host_kernels = nullptr;
  SIM_REQUIRE(open_host_kernels(host_kernels), INVALID_VALUE);
  const Lock lock = lock_driver();
  if (initialised()) return CUDA_SUCCESS;
  size_t no_parameter_info = 0;
  size_t no_virtual_memory = 0;
  size_t polls = 0;
  size_t memory = default_device_memory;
  SIM_REQUIRE(read_switch("CUDUMP_SIM_NO_PARAM_INFO", no_parameter_info) &&
                  read_switch("CUDUMP_SIM_NO_VIRTUAL_MEMORY", no_virtual_memory) &&
                  read_switch("CUDUMP_SIM_NOT_READY", polls) && read_switch("CUDUMP_SIM_MEMORY", memory),
              INVALID_VALUE);

  Stall stall;
  SIM_REQUIRE(read_stall(stall), INVALID_VALUE);
  // Never freed: the library cannot tell dlclose from exit, after which destructors may still call it.
  auto* fresh = new Driver{.has_parameter_info = !no_parameter_info,
                           .not_ready_polls = polls,
                           .device_memory = memory,
                           .has_virtual_memory = !no_virtual_memory,
                           .host_kernels = host_kernels,
                           .stall = stall};
  if (__lsan_ignore_object) __lsan_ignore_object(fresh);
  for (CUdevice ordinal = 0; ordinal < device_count; ++ordinal) {
    Device& device = fresh->devices[ordinal];
    device.pool = device.default_pool = fresh->pools.add({.device = ordinal});
  }
  state.store(fresh, std::memory_order_release);
  return CUDA_SUCCESS;
}

SIM_API cuDriverGetVersion(int* version) { return put(version, CUDA_VERSION); }
SIM_API cuProfilerStart() { return profiler_switch(); }
SIM_API cuProfilerStop() { return profiler_switch(); }

}  // namespace cudump::sim
