#pragma once

#include <filesystem>

#include "replay/elements.h"

namespace cudump::replay {

// A one-dimensional NumPy array; of bytes, if they are no whole number of elements.
Result<> write_npy(const std::filesystem::path& path, std::string_view bytes, const ElementType& type);

}  // namespace cudump::replay
