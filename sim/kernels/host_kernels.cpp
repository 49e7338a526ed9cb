// Kernels that a test has implemented on the host.
#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>

#include "driver/scan/job.h"
#include "sim/driver.h"

namespace cudump::sim {

bool open_host_kernels(void*& library) {
  const char* path = std::getenv("CUDUMP_SIM_KERNELS");
  if (!path || !*path) return true;
  library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (!library) std::fprintf(stderr, "cudump simulator: CUDUMP_SIM_KERNELS: %s\n", dlerror());
  return library != nullptr;
}

std::shared_ptr<const HostWork> host_work(const Launch& launch) {
  const ImageKernel& code = find_launchable(launch.function)->code;
  HostKernel* kernel = code.name == scan_kernel_name ? scan : nullptr;
  if (!kernel && driver().host_kernels)
    kernel = reinterpret_cast<HostKernel*>(dlsym(driver().host_kernels, code.name.c_str()));
  if (!kernel) return nullptr;
  auto work =
      std::make_shared<HostWork>(HostWork{kernel, {launch.grid, launch.block, launch.cluster, launch.shared_bytes}});
  const char* block = nullptr;
  for (void** entry = launch.extra; entry && entry[0] != CU_LAUNCH_PARAM_END; entry += 2)
    if (entry[0] == CU_LAUNCH_PARAM_BUFFER_POINTER) block = static_cast<const char*>(entry[1]);
  for (size_t index = 0; index < code.parameters.size(); ++index) {
    const auto [offset, size] = code.parameters[index];
    work->parameters.emplace_back(block ? block + offset : static_cast<const char*>(launch.parameters[index]), size);
  }
  return work;
}

CUresult run_on_host(const Work& work) {
  SIM_FIND(function, find_launchable(work.kernel), INVALID_HANDLE);
  const Module& module = *driver().modules.find(function->module);
  std::vector<const void*> parameters;
  parameters.reserve(work.on_host->parameters.size());
  for (const std::string& bytes : work.on_host->parameters) parameters.push_back(bytes.data());
  HostLaunch launch = work.on_host->launch;
  launch.parameters = parameters.data();
  launch.ptx = module.ptx.c_str();
  launch.module = &module;
  launch.global = [](const HostLaunch& running, const char* name) -> void* {
    const auto& globals = static_cast<const Module*>(running.module)->globals;
    return globals.contains(name) ? bytes_at(globals.at(name)) : nullptr;
  };
  work.on_host->kernel(launch);
  return CUDA_SUCCESS;
}

}  // namespace cudump::sim
