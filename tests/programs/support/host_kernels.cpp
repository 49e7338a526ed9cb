// For CUDUMP_SIM_KERNELS. With WRONG_SCALE=N, the Nth launch of `scale` is off by one bit in element 5.
#include "host_kernels.h"

#include <csignal>
#include <cstdlib>
#include <cstring>
#include <numeric>
#include <string>

#include "sim/host_kernel.h"

namespace cudump {
namespace {

using sim::HostLaunch;

template <class T>
T parameter(const HostLaunch& launch, int index, size_t offset = 0) {
  T value;
  std::memcpy(static_cast<void*>(&value), static_cast<const char*>(launch.parameters[index]) + offset,
              sizeof(T));  // NOLINT(bugprone-sizeof-expression)
  return value;
}

}  // namespace

// Those of python/tiny_torch.py, under their symbols.
void elementwise(const HostLaunch& launch) asm("_ZN2at6native11elementwiseIfEEviffSt5arrayIPcLm3EE");
void reduce(const HostLaunch& launch) asm("_Z6reduceIfEv8ReduceOp");

void elementwise(const HostLaunch& launch) {
  const auto [out, x, y] = parameter<std::array<float*, 3>>(launch, 3);
  for (int index = 0; index < parameter<int>(launch, 0); ++index)
    out[index] = parameter<float>(launch, 1) * (x ? x[index] : 1) * (y ? y[index] : 1) + parameter<float>(launch, 2);
}

void reduce(const HostLaunch& launch) {
  const auto* const values = parameter<const float*>(launch, 0);
  const auto count = parameter<uint64_t>(launch, 0, 3 * sizeof(uint64_t));
  *parameter<float*>(launch, 0, sizeof(uint64_t)) = std::accumulate(values, values + count, 0.0F);
}

extern "C" {

void scale(const HostLaunch& launch) {
  static long launches = 0;
  auto* x = parameter<float*>(launch, 0);
  const auto k = parameter<float>(launch, 1);
  const bool adds = std::strstr(launch.ptx, "add.f32") != nullptr;
  for (uint32_t index = 0; index < parameter<uint32_t>(launch, 2); ++index)
    x[index] = adds ? x[index] + k : x[index] * k;
  if (const char* wrong = std::getenv("WRONG_SCALE"); wrong && ++launches == std::stol(wrong))
    *reinterpret_cast<unsigned char*>(&x[5]) ^= 1;
}

void chase(const HostLaunch& launch) {
  const auto walk = parameter<Walk>(launch, 0);
  for (const ListNode* node = walk.head; node; node = node->next)
    *walk.result = {const_cast<ListNode*>(node), walk.result->value + node->value, 0};
}

void packed(const HostLaunch& launch) { *parameter<char*>(launch, 0, 1) = parameter<char>(launch, 0); }

void tally(const HostLaunch& launch) {
  auto& counter = *static_cast<uint32_t*>(launch.global(launch, "counter"));
  **static_cast<uint32_t**>(launch.global(launch, "destination")) = ++counter;
}

void shape(const HostLaunch& launch) {
  const std::array<std::array<unsigned, 3>, 4> seen{
      launch.grid, launch.block, launch.cluster, {launch.shared_bytes, 0, 0}};
  std::memcpy(parameter<void*>(launch, 0), &seen, sizeof seen);
}

void fill(const HostLaunch& launch) {
  std::memset(parameter<void*>(launch, 0), parameter<int>(launch, 1), parameter<uint32_t>(launch, 2));
}

void die(const HostLaunch& /*launch*/) {
  if (std::getenv("DIE")) std::raise(SIGKILL);
}
}

}  // namespace cudump
