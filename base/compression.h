#pragma once

#include <string>
#include <string_view>

#include "base/result.h"

namespace cudump {

// One zstd frame, with its size and checksum.
std::string compress(std::string_view bytes);
Result<std::string> decompress(std::string_view frame, size_t limit);

}  // namespace cudump
