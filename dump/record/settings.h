#pragma once

#include "dump/options/options.h"

namespace cudump {

// The CUDUMP_* variables, read once: the program may change its environment and its folder later.
struct Settings : RecordingOptions {
  std::filesystem::path folder;  // empty: no trace
  std::string run;               // tells `cudump run` which processes are its own
  bool live = false;
  std::vector<std::string> formatters;  // files
  std::string cupti;                    // empty: look for it
  std::string chosen_driver, driver_to_load;
  std::vector<std::string> problems;  // variables that could not be understood, for the user
  // The options that the trace tells of, as they were given.
  std::vector<std::pair<const RecordingOption*, std::string>> marked;

  // Without all the calls, nothing could be made of them.
  bool records_tensors() const { return !no_tensors && !folder.empty() && !omits_calls(); }
};

const Settings& settings();

}  // namespace cudump
