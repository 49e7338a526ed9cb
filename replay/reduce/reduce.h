// `cudump reduce`. See docs/reduce.md.
#pragma once

#include <atomic>
#include <chrono>

#include "replay/whole/script.h"

namespace cudump::replay {

struct ReduceOptions {
  std::string driver, reference;  // as for LoadedDriver::load; they may be the same
  std::chrono::seconds time_limit;
  std::filesystem::path folder;  // empty, and there
  std::function<void(const std::string&)> tell;
  const std::atomic<bool>& is_interrupted;  // which is taken as the end of the time limit
};

// Gives text that says what the folder now holds.
Result<std::string> reduce(const Script& whole, const ReduceOptions& options);

}  // namespace cudump::replay
