#pragma once

#include <string_view>
#include <tl/expected.hpp>

#include "modules/symbols.h"

namespace cudump::modules {

// The least size that an ELF file starting with these bytes has. It is exact once it is at most known.size().
tl::expected<uint64_t, std::string> elf_size(std::string_view known);

// As in sm_90. Zero if it is not a cubin.
int cubin_architecture(std::string_view cubin);

// With only_kernel, the other kernels and the globals are left out.
tl::expected<Symbols, std::string> read_cubin(std::string_view cubin, std::string_view only_kernel = {});

}  // namespace cudump::modules
