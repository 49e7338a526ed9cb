#pragma once

#include <cstdint>
#include <optional>

namespace cudump {

// A program or a library, as the loader has mapped it.
struct MappedObject {
  uintptr_t start, end, bias;
  const char* name;  // empty for the program

  // From glibc 2.35 on, this takes no lock.
  static std::optional<MappedObject> around(const void* address) noexcept;
};

}  // namespace cudump
