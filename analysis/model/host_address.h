#pragma once

#include <cstdint>

namespace cudump {

// A pointer below this is a number in disguise.
constexpr uint64_t smallest_address = 0x10000;

// Where Linux puts heaps, libraries and stacks, on x86-64 and on aarch64.
constexpr bool looks_like_host_address(uint64_t word) {
  const uint64_t high = word >> 32;
  return (high >= 0x5500 && high <= 0x7fff) || (high >= 0xaaaa && high <= 0xffff);
}

}  // namespace cudump
