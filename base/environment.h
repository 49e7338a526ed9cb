#pragma once

#include <cstdlib>
#include <string>

namespace cudump {

// Empty if the variable is not set.
inline std::string environment_text(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  return value ? value : "";
}

// Whether the variable is set to anything but "" or "0".
inline bool environment_flag(const std::string& name) {
  const std::string value = environment_text(name);
  return !value.empty() && value != "0";
}

}  // namespace cudump
