// What a cubin or PTX text defines.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <tl/expected.hpp>
#include <vector>

namespace cudump::modules {

struct Parameter {
  uint32_t offset;
  uint32_t size;
  std::string ptx_type;  // Such as "f32" or "u64". Empty for an aggregate, or where there is no PTX.
};

struct KernelLayout {
  std::string name;
  std::vector<Parameter> parameters;
  bool can_assert = false;  // For PTX, it is told only of a kernel that is asked for by name.
  // Likewise for both: the offsets among the parameters at which its code loads something, with no index.
  std::vector<uint32_t> loaded = {};
};

struct Global {
  std::string name;
  uint64_t size;
};

struct Symbols {
  std::vector<KernelLayout> kernels;
  std::vector<Global> globals;
};

// The least size that an ELF file starting with these bytes has. It is exact once it is at most known.size().
tl::expected<uint64_t, std::string> elf_size(std::string_view known);

// As in sm_90. Zero if it is not a cubin.
int cubin_architecture(std::string_view cubin);
// The letter of sm_90a or sm_100f, or 0.
char cubin_suffix(std::string_view cubin);
bool cubin_has_debug_info(std::string_view cubin);

// With only_kernel, the other kernels and the globals are left out.
tl::expected<Symbols, std::string> read_cubin(std::string_view cubin, std::string_view only_kernel = {});

// Whether the first thing after comments is .version.
bool is_ptx(std::string_view text);

// What follows .version, such as "8.7".
std::string_view ptx_version(std::string_view text);

// What a failed assert calls.
constexpr std::string_view assert_function = "__assertfail";

// What follows "sm_" in the .target directive, such as "90a". Empty if there is none.
std::string_view ptx_target(std::string_view text);

// Reads up to a NUL. With only_kernel, the other kernels and the globals are left out.
tl::expected<Symbols, std::string> read_ptx(std::string_view text, std::string_view only_kernel = {});

}  // namespace cudump::modules
