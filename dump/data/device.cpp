#include "dump/data/device.h"

#include <thread>

#include "dark_api/memory_map.h"
#include "dump/record/slow_path.h"
#include "modules/kernels.h"

namespace cudump::data {
namespace {

using Clock = std::chrono::steady_clock;
constexpr size_t window_count = 1 << 16;

const Allocation* find_in(const std::map<uint64_t, Allocation>& by_end, uint64_t address) {
  const auto found = by_end.upper_bound(address);
  return found != by_end.end() && found->second.address <= address ? &found->second : nullptr;
}

// Unpacking an image takes time, so its names are kept.
std::vector<modules::Global> global_names(const Image& image) {
  static auto& known = *new std::map<std::string, std::vector<modules::Global>>;
  std::unique_lock lock(state_lock());
  if (const auto found = known.find(image.hash); found != known.end()) return found->second;
  lock.unlock();
  std::vector<modules::Global> globals = modules::image_symbols(image.bytes().bytes).globals;
  lock.lock();
  known[image.hash] = globals;
  return globals;
}

// With unified addressing, the driver reserves each device address in the process too.
std::vector<bool> find_mapped_windows() {
  const auto map = MemoryMap::read();
  std::vector<bool> windows(window_count, !map);
  if (!map) return windows;
  for (const MemoryMap::Mapping& mapping : map->mappings())
    for (uint64_t window = mapping.start >> 32; window <= mapping.end >> 32 && window < window_count; ++window)
      windows[window] = true;
  return windows;
}

}  // namespace

bool Device::is_capturing(CUstream stream) {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  const CUresult result = CUDUMP_ASK(driver_, cuStreamIsCapturing, stream, &status);
  return result == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT || status != CU_STREAM_CAPTURE_STATUS_NONE;
}

template <class Query>
Result<> Device::poll(Clock::time_point deadline, const Query& query) {
  const Clock::time_point start = Clock::now();
  CUresult result = query();
  for (; result == CUDA_ERROR_NOT_READY; result = query()) {
    const Clock::time_point now = Clock::now();
    if (now >= deadline) return fail("the GPU was still busy after --capture-wait");
    if (now - start > std::chrono::milliseconds(1)) std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
  return result == CUDA_SUCCESS ? Result<>() : fail("the driver reports {}", driver_.name_of(result));
}

Result<> Device::wait_for_stream(CUstream stream, std::chrono::milliseconds patience) {
  return poll(Clock::now() + patience, [&] { return CUDUMP_ASK(driver_, cuStreamQuery, stream); });
}

bool Device::knows(uint64_t address) {
  unsigned type = 0;
  auto key = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
  void* value = &type;
  return CUDUMP_ASK(driver_, cuPointerGetAttributes, 1, &key, &value, address) == CUDA_SUCCESS && type != 0;
}

Result<> Device::wait(CUstream stream, std::chrono::seconds patience) {
  const Clock::time_point deadline = Clock::now() + patience;
  CUDUMP_TRY(wait_for_stream(stream, patience));
  CUcontext context = nullptr;
  CUevent event = nullptr;
  if (CUDUMP_ASK(driver_, cuCtxGetCurrent, &context) != CUDA_SUCCESS ||
      CUDUMP_ASK(driver_, cuEventCreate, &event, CU_EVENT_DISABLE_TIMING) != CUDA_SUCCESS)
    return {};
  Result<> idle;
  // Drivers before CUDA 12.5 have no way to wait for the other streams but one that might never return.
  if (CUDUMP_ASK(driver_, cuCtxRecordEvent, context, event) == CUDA_SUCCESS)
    idle = poll(deadline, [&] { return CUDUMP_ASK(driver_, cuEventQuery, event); });
  CUDUMP_ASK(driver_, cuEventDestroy_v2, event);
  return idle;
}

bool Device::read(uint64_t address, std::span<char> into) {
  return into.empty() || CUDUMP_ASK(driver_, cuMemcpy, bits_of(into.data()), address, into.size()) == CUDA_SUCCESS;
}

const Allocation* Device::allocation_at(uint64_t address) {
  for (const auto* known : {&globals_, &allocations_})
    if (const Allocation* found = find_in(*known, address)) return found;
  uint64_t outer_begin = 0, outer_size = 0;
  std::array keys{CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE};
  std::array<void*, 2> values{&outer_begin, &outer_size};
  if (CUDUMP_ASK(driver_, cuPointerGetAttributes, keys.size(), keys.data(), values.data(), address) != CUDA_SUCCESS ||
      outer_size == 0)
    return nullptr;
  CUdeviceptr start = 0;
  size_t size = 0;
  if (CUDUMP_ASK(driver_, cuMemGetAddressRange_v2, &start, &size, address) != CUDA_SUCCESS || address - start >= size)
    return nullptr;
  const Allocation found{start, size, "", outer_begin, outer_begin + outer_size};
  return &allocations_.try_emplace(found.end(), found).first->second;
}

const Allocation* Device::pointee_of(uint64_t word) {
  const Allocation* found = allocation_at(word);
  return found ? found : allocation_at(word - 1);
}

const Allocation* Device::pointee_of_data(uint64_t word) {
  if (!may_be_address(word)) return nullptr;
  if (mapped_windows_.empty()) mapped_windows_ = find_mapped_windows();
  return mapped_windows_[word >> 32] ? pointee_of(word) : nullptr;
}

CUfunction Device::function_of(const void* handle) {
  CUfunction function = nullptr;
  // The handle may be a CUkernel, or a CUfunction already.
  const char* name = nullptr;
  auto* const kernel = as_handle<CUkernel>(handle);
  const bool is_kernel = CUDUMP_ASK(driver_, cuKernelGetName, &name, kernel) != CUDA_ERROR_INVALID_HANDLE;
  if (is_kernel && CUDUMP_ASK(driver_, cuKernelGetFunction, &function, kernel) == CUDA_SUCCESS) return function;
  return as_handle<CUfunction>(handle);
}

std::vector<const Allocation*> Device::globals_of(const Launch& launch) {
  std::vector<const Allocation*> globals;
  const auto names = launch.image ? global_names(*launch.image) : std::vector<modules::Global>();
  CUmodule module = nullptr;
  if (names.empty() || CUDUMP_ASK(driver_, cuFuncGetModule, &module, function_of(launch.handle)) != CUDA_SUCCESS)
    return globals;
  for (const modules::Global& declared : names) {
    CUdeviceptr address = 0;
    size_t size = 0;
    // The image may have variables for other architectures.
    if (CUDUMP_ASK(driver_, cuModuleGetGlobal_v2, &address, &size, module, declared.name.c_str()) != CUDA_SUCCESS ||
        size == 0)
      continue;
    const Allocation global{address, size, declared.name};
    if (const auto [entry, is_new] = globals_.try_emplace(global.end(), global); is_new)
      globals.push_back(&entry->second);
  }
  return globals;
}

std::vector<Capture::Attribute> Device::function_attributes(const Launch& launch) {
  std::vector<Capture::Attribute> attributes;
  CUfunction function = function_of(launch.handle);
  for (const CUfunction_attribute settable :
       {CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
        CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH,
        CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH,
        CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE})
    if (int value = 0; CUDUMP_ASK(driver_, cuFuncGetAttribute, &value, settable, function) == CUDA_SUCCESS)
      attributes.push_back({settable, {static_cast<uint32_t>(value)}});
  return attributes;
}

}  // namespace cudump::data
