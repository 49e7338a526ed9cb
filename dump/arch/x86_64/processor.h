// What depends on the processor: x86-64, System V calling convention.
#pragma once

#include <elf.h>

#include <array>
#include <cstddef>
#include <cstdint>

namespace cudump::processor {

inline uint64_t ticks() { return __builtin_ia32_rdtsc(); }

// The argument and result registers of a call. thunks.S knows the offsets.
struct Registers {
  std::array<uint64_t, 6> words;
  uint64_t result;  // rax: on entry, the number of vector arguments
  const uint64_t* stack;
  std::array<uint64_t, 16> vectors;
  uint64_t second_result;

  [[gnu::no_sanitize_address]] uintptr_t return_address() const { return stack[-1]; }
};
static_assert(offsetof(Registers, vectors) == 64 && offsetof(Registers, second_result) == 192);

constexpr size_t thunk_size = 16;

// Relocations that store a symbol's address.
constexpr bool binds_address(uint32_t type) {
  return type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT || type == R_X86_64_64;
}

}  // namespace cudump::processor
