#pragma once

#include <string_view>
#include <tl/expected.hpp>

#include "modules/symbols.h"

namespace cudump::modules {

// Whether the first thing after comments is .version.
bool is_ptx(std::string_view text);

// What follows "sm_" in the .target directive, such as "90a". Empty if there is none.
std::string_view ptx_target(std::string_view text);

// Reads up to a NUL. With only_kernel, the other kernels and the globals are left out.
tl::expected<Symbols, std::string> read_ptx(std::string_view text, std::string_view only_kernel = {});

}  // namespace cudump::modules
