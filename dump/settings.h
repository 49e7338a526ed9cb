#pragma once

#include <filesystem>

#include "formatters/render/call_text.h"
#include "trace/capture.h"
#include "trace/recording_options.h"

namespace cudump {

// The CUDUMP_* variables, read once: the program may change its environment and its folder later.
struct Settings {
  std::filesystem::path folder;  // empty: no trace
  std::string run;               // tells `cudump run` which processes are its own
  bool live = false;
  Columns columns;
  std::vector<std::string> formatters;  // files
  bool export_tables = true;
  bool modules = true;
  bool nvtx = false;
  uint64_t max_size = 0, last = 0;  // 0: no limit
  FunctionGlobs only, skip, stacks;
  bool profile_range = false;
  bool gpu_times = false;
  std::string cupti;  // empty: look for it

  std::vector<LaunchChoice> captures;
  bool checksums = false;
  uint64_t data_limit = default_data_limit, wait_seconds = default_wait_seconds;

  std::vector<Injection> injections;
  std::optional<ComputeCapability> compute_capability;
  std::string driver_to_load;
  std::vector<std::string> problems;  // variables that could not be understood, for the user
  // The options that shape the recording, as they were given.
  std::vector<std::pair<std::string, std::string>> shaping;

  bool omits_calls() const { return !only.globs.empty() || !skip.globs.empty() || profile_range; }
  bool reads_data() const { return checksums || !captures.empty(); }
  bool alters_calls() const { return !injections.empty() || compute_capability; }
};

const Settings& settings();

}  // namespace cudump
