// Runs one captured launch again. See docs/replay.md.
#pragma once

#include "replay/capture/compare.h"
#include "replay/capture/contents.h"
#include "replay/capture/launch.h"
#include "replay/counters/profiler.h"

namespace cudump::replay {

struct Options {
  const ElementType* type = &ElementType::byte();
  std::optional<Tolerance> tolerance;
  bool relocate = false;
  std::filesystem::path save;  // a folder, or empty
  Profiler* profiler = nullptr;
};

struct Outcome {
  double microseconds = 0;
  size_t moved_buffers = 0, relocated_pointers = 0;
  bool compared = false;
  std::string counters;
  uint64_t changed_bytes = 0;           // by the recorded launch
  std::vector<Comparison> comparisons;  // by buffer

  bool differs() const {
    return std::ranges::any_of(comparisons, [](const Comparison& each) { return each.failing != 0; });
  }
};

// `number` is the launch's in its trace, for the names of saved files.
Result<Outcome> run(const LoadedDriver& driver, const Capture& capture, size_t number, Contents contents,
                    const Options& options);

// The lines that `cudump replay` prints.
std::string describe_launch(const Capture& capture, size_t number);
std::string describe_buffers(const Capture& capture);
std::string describe_outcome(const Capture& capture, const Outcome& outcome, const Options& options);

}  // namespace cudump::replay
