// The types that a buffer's bytes can be read as.
#pragma once

#include <filesystem>
#include <string_view>

#include "base/result.h"

namespace cudump::replay {

struct ElementType {
  std::string_view name;
  size_t size;
  double (*read)(const char* bytes);
  int digits;                 // that tell any two values apart
  std::string_view npy_type;  // NumPy has no bf16, so that is saved as f32

  // With no name, bytes.
  static Result<const ElementType*> named(std::string_view name);
  static const ElementType& byte();
};

// A one-dimensional NumPy array; of bytes, if they are no whole number of elements.
Result<> write_npy(const std::filesystem::path& path, std::string_view bytes, const ElementType& type);

}  // namespace cudump::replay
