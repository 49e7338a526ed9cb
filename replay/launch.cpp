#include "replay/launch.h"

namespace cudump::replay {
namespace {

// These name an event, a graph node or a cache window of the recorded process. None changes what a kernel computes.
bool belongs_to_process(uint64_t attribute) {
  constexpr uint64_t launch_completion_event = 12, device_updatable_node = 13;  // which older headers lack
  return attribute == CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW || attribute == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT ||
         attribute == launch_completion_event || attribute == device_updatable_node;
}

std::vector<CUlaunchAttribute> attributes_of(const Capture::Configuration& launch) {
  std::vector<CUlaunchAttribute> attributes;
  for (const auto& [id, values] : launch.attributes) {
    if (belongs_to_process(id)) continue;
    CUlaunchAttribute& attribute = attributes.emplace_back();
    std::memcpy(&attribute.id, &id, sizeof attribute.id);  // it may be one that the headers lack
    const size_t width = id == CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP ? 1 : sizeof(uint32_t);
    for (size_t index = 0; index < std::min(values.size(), sizeof attribute.value.pad / width); ++index)
      std::memcpy(&attribute.value.pad[index * width], &values[index], width);
  }
  return attributes;
}

Result<> start_kernel(const LoadedDriver& driver, CUfunction kernel, const Capture::Configuration& launch,
                      void** parameters) {
  const auto& [grid, block] = std::tie(launch.grid, launch.block);
  if (launch.cooperative)
    return CUDUMP_CALL(driver, cuLaunchCooperativeKernel, kernel, grid[0], grid[1], grid[2], block[0], block[1],
                       block[2], launch.shared_bytes, nullptr, parameters);
  std::vector<CUlaunchAttribute> attributes = attributes_of(launch);
  if (attributes.empty())
    return CUDUMP_CALL(driver, cuLaunchKernel, kernel, grid[0], grid[1], grid[2], block[0], block[1], block[2],
                       launch.shared_bytes, nullptr, parameters, nullptr);
  const CUlaunchConfig config{grid[0],
                              grid[1],
                              grid[2],
                              block[0],
                              block[1],
                              block[2],
                              launch.shared_bytes,
                              nullptr,
                              attributes.data(),
                              static_cast<unsigned>(attributes.size())};
  return CUDUMP_CALL(driver, cuLaunchKernelEx, &config, kernel, parameters, nullptr);
}

}  // namespace

Result<CUmodule> load_module(const LoadedDriver& driver, const std::string& image, Releases& releases) {
  std::array<char, 2048> log{};
  std::array options{CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  std::array<void*, 2> values{log.data(), reinterpret_cast<void*>(log.size() - 1)};
  CUmodule module = nullptr;
  const Result<> loaded =
      CUDUMP_CALL(driver, cuModuleLoadDataEx, &module, image.c_str(), options.size(), options.data(), values.data());
  if (!loaded) return fail("the module does not load: {}{}{}", loaded.error(), log[0] ? ": " : "", log.data());
  releases.add([&driver, module] { return CUDUMP_CALL(driver, cuModuleUnload, module); });
  return module;
}

Result<CUfunction> find_kernel(const LoadedDriver& driver, CUmodule module, const Capture& capture) {
  CUfunction kernel = nullptr;
  if (auto found = CUDUMP_CALL(driver, cuModuleGetFunction, &kernel, module, capture.kernel.c_str()); !found)
    return fail("the module has no kernel {}: {}", capture.kernel, found.error());
  for (const auto& [id, values] : capture.function_attributes) {
    if (id >= CU_FUNC_ATTRIBUTE_MAX || values.empty()) continue;
    const auto attribute = static_cast<CUfunction_attribute>(id);
    const auto recorded = static_cast<int>(values.front());
    // One that the code itself fixes cannot be set, even to the same value.
    if (int now = 0; !CUDUMP_CALL(driver, cuFuncGetAttribute, &now, attribute, kernel) || now == recorded) continue;
    const Result<> set = CUDUMP_CALL(driver, cuFuncSetAttribute, kernel, attribute, recorded);
    // The default for dynamic shared memory depends on the code and the GPU, and only the launch tells if it matters.
    if (!set && attribute != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)
      return fail("function attribute {} cannot be set to {}: {}", id, recorded, set.error());
  }
  return kernel;
}

Result<double> launch_kernel(const LoadedDriver& driver, CUfunction kernel, Capture::Configuration launch) {
  std::vector<void*> parameters;
  parameters.reserve(launch.parameters.size());
  for (std::string& bytes : launch.parameters) parameters.push_back(bytes.data());
  Releases releases;
  std::array<CUevent, 2> events{};
  for (CUevent& event : events) {
    CUDUMP_TRY(CUDUMP_CALL(driver, cuEventCreate, &event, 0));
    releases.add([&driver, event] { return CUDUMP_CALL(driver, cuEventDestroy, event); });
  }
  CUDUMP_TRY(CUDUMP_CALL(driver, cuEventRecord, events[0], nullptr));
  if (auto started = start_kernel(driver, kernel, launch, parameters.data()); !started)
    return fail("the launch is refused: {}", started.error());
  const Result<> ended = CUDUMP_CALL(driver, cuEventRecord, events[1], nullptr).and_then([&] {
    return CUDUMP_CALL(driver, cuEventSynchronize, events[1]);
  });
  if (!ended) return fail("the kernel fails: {}", ended.error());
  float milliseconds = 0;
  // By its first name, which every driver has.
  CUDUMP_TRY(driver.call<decltype(cuEventElapsedTime)>("cuEventElapsedTime", &milliseconds, events[0], events[1]));
  return milliseconds * 1e3;
}

}  // namespace cudump::replay
