// What depends on the processor: aarch64, AAPCS64.
#pragma once

#include <elf.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace cudump::processor {

// Without the barrier, the counter may be read ahead of the call that it times.
inline uint64_t ticks() {
  uint64_t count = 0;
  asm volatile("isb\n\tmrs %0, cntvct_el0" : "=r"(count));
  return count;
}

// The architecture promises it.
inline bool is_counter_steady(std::string_view /*kernels_clock*/, std::string_view /*kernels_choices*/) { return true; }

// The argument and result registers of a call. thunks.S knows the offsets.
struct Registers {
  std::array<uint64_t, 8> words;
  uint64_t result, second_result;
  uint64_t result_address;  // x8: where a large result goes
  const uint64_t* stack;
  std::array<uint64_t, 16> vectors;
  uint64_t link;

  uintptr_t return_address() const { return link; }
};
static_assert(offsetof(Registers, vectors) == 96 && offsetof(Registers, link) == 224);

constexpr size_t thunk_size = 16;

// Relocations that store a symbol's address.
constexpr bool binds_address(uint32_t type) {
  return type == R_AARCH64_JUMP_SLOT || type == R_AARCH64_GLOB_DAT || type == R_AARCH64_ABS64;
}

}  // namespace cudump::processor
