#include "replay/counters/profiler.h"

#include "base/text.h"
#include "replay/memory/hasher.h"

namespace cudump::replay {
namespace {

// To read other memory leaves the cache with nothing to write back.
Result<> empty_cache(const Driver& driver) {
  static Hasher reader;
  constexpr size_t times_its_size = 4, least = 1 << 20;
  CUdevice device = 0;
  int cache_size = 0;
  CUDUMP_TRY(CUDUMP_CALL(driver, cuCtxGetDevice, &device));
  CUDUMP_ASK(driver, cuDeviceGetAttribute, &cache_size, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, device);
  const size_t size = std::max(times_its_size * cache_size, least);
  CUdeviceptr other = 0;
  CUDUMP_TRY(CUDUMP_CALL(driver, cuMemAlloc, &other, size));
  const auto read = reader.hash(driver, nullptr, {{other, other + size}});
  CUDUMP_ASK(driver, cuMemFree, other);
  CUDUMP_TRY(read);
  return {};
}

}  // namespace

Result<std::string> count_launch(Profiler& profiler, const Driver& driver, const Profiler::Step& restore,
                                 const Profiler::Step& launch) {
  const auto prepare = [&] { return restore().and_then([&] { return empty_cache(driver); }); };
  const auto readings = profiler.measure(driver, prepare, launch);
  CUDUMP_TRY(readings);
  std::string text;
  for (const auto& [counter, value] : *readings)
    text += fmt::format("  {:<58}{:>16.{}f}\n", printable(counter), value, value == std::floor(value) ? 0 : 2);
  return text;
}

}  // namespace cudump::replay
