#include "hold/gpu_memory.h"

#include <dlfcn.h>

#include <span>

namespace cudump::hold {
namespace {

struct NvmlMemory {
  unsigned long long total, free, used;
};

struct NvmlProcess {
  unsigned pid;
  unsigned long long bytes;
  unsigned gpu_instance, compute_instance;
};

template <class... Arguments>
Result<> ask_nvml(const char* name, Arguments... arguments) {
  static void* const library = dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL);
  if (!library) return fail("libnvidia-ml.so.1 cannot be loaded");
  auto* const function = reinterpret_cast<int (*)(Arguments...)>(dlsym(library, name));
  if (!function) return fail("NVML lacks {}", name);
  const int result = function(arguments...);
  return result == 0 ? Result<>() : fail("{} gives error {}", name, result);
}

std::map<int, uint64_t> use_by_process(void* device) {
  constexpr unsigned long long unknown = ~0ULL;
  unsigned count = 4096;
  std::vector<NvmlProcess> processes(count);
  std::map<int, uint64_t> bytes;
  if (!ask_nvml("nvmlDeviceGetComputeRunningProcesses_v3", device, &count, processes.data())) return bytes;
  for (const NvmlProcess& process : std::span(processes).first(count))
    if (process.bytes != unknown) bytes[static_cast<int>(process.pid)] += process.bytes;
  return bytes;
}

}  // namespace

Result<std::vector<GpuMemory>> GpuMemory::of_all() {
  unsigned count = 0;
  CUDUMP_TRY(ask_nvml("nvmlInit_v2"));
  CUDUMP_TRY(ask_nvml("nvmlDeviceGetCount_v2", &count));
  std::vector<GpuMemory> all;
  for (unsigned index = 0; index < count; ++index) {
    void* device = nullptr;
    NvmlMemory memory{};
    CUDUMP_TRY(ask_nvml("nvmlDeviceGetHandleByIndex_v2", index, &device));
    CUDUMP_TRY(ask_nvml("nvmlDeviceGetMemoryInfo", device, &memory));
    all.push_back({memory.free, memory.used, use_by_process(device)});
  }
  return all;
}

}  // namespace cudump::hold
