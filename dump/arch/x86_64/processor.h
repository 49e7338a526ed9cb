// What depends on the processor: x86-64, System V calling convention.
#pragma once

#include <cpuid.h>
#include <elf.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace cudump::processor {

inline uint64_t ticks() { return __builtin_ia32_rdtsc(); }

// Whether it runs at one rate, and alike on all cores. The kernel tests that, and lists it as a clock if so.
inline bool is_counter_steady(std::string_view kernels_clock, std::string_view kernels_choices) {
  constexpr unsigned power_leaf = 0x80000007, invariant_flag = 1U << 8;
  unsigned unused = 0, flags = 0;
  __get_cpuid(power_leaf, &unused, &unused, &unused, &flags);
  const bool is_listed = kernels_choices.empty() || kernels_choices.starts_with("tsc ") ||
                         kernels_choices.find(" tsc ") != std::string_view::npos;
  return kernels_clock == "tsc\n" || ((flags & invariant_flag) != 0 && is_listed);
}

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
