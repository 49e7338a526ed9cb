// The options that shape a recording. `cudump run` checks them and sets their variables, and the library obeys them.
#pragma once

#include <filesystem>

#include "dump/options/values.h"
#include "formatters/render/call_text.h"
#include "trace/data/capture.h"
#include "trace/format/optional_apis.h"

namespace cudump {

struct RecordingOptions {
  ApiNames apis;
  bool no_export_tables = false, no_modules = false, no_python = false, no_tensors = false, nvtx = false;
  bool breadcrumbs = false, gpu_core = false;
  Columns columns;
  FunctionGlobs only, skip, stacks;
  bool times_all = false, system_clock = false;
  bool profile_range = false, gpu_times = false, checksums = false, find_nan = false, replayable = false;
  std::vector<LaunchChoice> captures;
  uint64_t data_limit = default_data_limit, wait_seconds = default_wait_seconds;
  uint64_t max_size = 0, last = 0;  // 0: no limit
  std::vector<Injection> injections;
  std::optional<ComputeCapability> compute_capability;

  bool omits_calls() const { return !only.globs.empty() || !skip.globs.empty() || profile_range; }
  bool scans_data() const { return checksums || find_nan; }
  bool reads_data() const { return scans_data() || !captures.empty(); }
  bool waits_for_gpu() const { return reads_data() || replayable; }
  bool alters_calls() const { return !injections.empty() || compute_capability; }
};

struct RecordingOption {
  // What the trace says of it.
  enum class Mark : uint8_t { none, shapes, omits, alters };

  const char *name, *variable, *help;
  Mark mark;
  // Takes text that is not empty. The options before it in the list have been set.
  Result<> (*set)(RecordingOptions& options, std::string_view text);
  const char* value_name = nullptr;  // A flag has none.
  char separator = 0;                // Repeats add up, with this between. With none, the last one counts.
};

std::span<const RecordingOption> recording_options();
// Those that a process was recorded with, and that leave calls out.
std::vector<std::string_view> omitting_options(const Process& process);

}  // namespace cudump
