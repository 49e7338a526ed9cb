// The kernels of a whole image, whose entries may each define them for another architecture.
#pragma once

#include <string_view>
#include <tl/expected.hpp>

#include "modules/entries.h"
#include "modules/symbols.h"

namespace cudump::modules {

// What one entry defines, given its unpacked bytes. LTO IR and unknown kinds define nothing that can be read.
tl::expected<Symbols, std::string> read_symbols(Format format, std::string_view bytes, std::string_view only_name = {});

// Each kernel and global once. Offsets come from the cubin that suits `architecture` best (0: any), else from PTX,
// and types from PTX. Entries that cannot be decoded are skipped. With only_name, unpacking stops at that kernel.
Symbols image_symbols(std::string_view blob, std::string_view only_name = {}, int architecture = 0);

inline std::vector<KernelLayout> kernel_layouts(std::string_view blob, std::string_view only_name = {},
                                                int architecture = 0) {
  return image_symbols(blob, only_name, architecture).kernels;
}

}  // namespace cudump::modules
