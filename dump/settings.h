#pragma once

#include <filesystem>

#include "formatters/render/call_text.h"

namespace cudump {

// The CUDUMP_* variables, read once: the program may change its environment and its folder later.
struct Settings {
  std::filesystem::path folder;  // empty: no trace
  bool live = false;
  Columns columns;
  std::vector<std::string> formatters;  // files
  bool export_tables = true;
  bool modules = true;
  std::string driver_to_load;
  std::vector<std::string> problems;  // variables that could not be understood, for the user
};

const Settings& settings();

}  // namespace cudump
