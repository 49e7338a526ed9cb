#include "replay/capture/launch.h"

#include "replay/calls/arguments.h"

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

KeptCall call_for(const Process& process, CUfunction kernel, const Capture::Configuration& launch) {
  const auto& [grid, block] = std::tie(launch.grid, launch.block);
  std::vector<CUlaunchAttribute> attributes = attributes_of(launch);
  const bool is_extended = !attributes.empty() && !launch.cooperative;
  const char* const name = launch.cooperative ? "cuLaunchCooperativeKernel"
                           : is_extended      ? "cuLaunchKernelEx"
                                              : "cuLaunchKernel";
  const std::array<uint32_t, 8> shape{grid[0], grid[1], grid[2], block[0], block[1], block[2], launch.shared_bytes, 0};
  return *make_call(process, name, [&](Encoder& out) {
    if (is_extended) {
      const auto config = out.open(Kind::structure, *process.schema->find_type("CUlaunchConfig"));
      for (size_t field = 0; field < shape.size(); ++field) {
        out.index(field);
        out.unsigned_int(shape[field]);
      }
      out.index(shape.size());
      out.blob(Kind::bytes, attributes.data(), attributes.size() * sizeof(CUlaunchAttribute));
      out.index(shape.size() + 1);
      out.unsigned_int(attributes.size());
      out.close(config);
    }
    out.typed(Kind::handle, no_type, reinterpret_cast<uintptr_t>(kernel));
    for (const uint32_t number : std::span(shape).first(is_extended ? 0 : shape.size())) out.unsigned_int(number);
    const auto parameters = out.open(Kind::parameters);
    out.unsigned_int(0);
    for (const std::string& bytes : launch.parameters) out.blob(Kind::bytes, bytes);
    out.close(parameters);
    if (!launch.cooperative) out.null();
  });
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

Result<double> time_between(const Driver& driver, CUevent start, CUevent end) {
  CUDUMP_TRY(CUDUMP_CALL(driver, cuEventSynchronize, end));
  float milliseconds = 0;
  // By its first name, which every driver has.
  CUDUMP_TRY(driver.call<decltype(cuEventElapsedTime)>("cuEventElapsedTime", &milliseconds, start, end));
  return milliseconds * 1e3;
}

Result<double> launch_kernel(const LoadedDriver& driver, CUfunction kernel, const Capture::Configuration& launch) {
  Process process;
  process.schema = built_in_schema();
  const KeptCall call = call_for(process, kernel, launch);
  const Callee callee = *Callee::of(call);
  AsGiven referents;  // The kernel and the parameters are those of this process already.
  const Arguments arguments(call, callee, referents);
  const std::string& name = call.function->name;
  void* const function = driver.find(name.c_str());
  if (!function) return fail("the launch is refused: the driver lacks {}", name);

  Releases releases;
  std::array<CUevent, 2> events{};
  for (CUevent& event : events) {
    CUDUMP_TRY(CUDUMP_CALL(driver, cuEventCreate, &event, 0));
    releases.add([&driver, event] { return CUDUMP_CALL(driver, cuEventDestroy, event); });
  }
  CUDUMP_TRY(CUDUMP_CALL(driver, cuEventRecord, events[0], nullptr));
  if (const auto result = static_cast<CUresult>(callee.shape->call(function, arguments.frame())))
    return fail("the launch is refused: {} gives {}", name, driver.name_of(result));
  return CUDUMP_CALL(driver, cuEventRecord, events[1], nullptr)
      .and_then([&] { return time_between(driver, events[0], events[1]); })
      .map_error([](const std::string& cause) { return "the kernel fails: " + cause; });
}

}  // namespace cudump::replay
