#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace cudump::modules {

// The offsets in constant bank 0, which holds the parameters, that instructions of sm_70 or later name outright.
// A load through an index is not among them.
std::vector<uint32_t> constants_loaded_by(std::string_view code, int architecture);

}  // namespace cudump::modules
