// Loading a captured kernel, and launching it as it was launched.
#pragma once

#include <functional>
#include <vector>

#include "driver/loaded_driver.h"
#include "trace/data/capture.h"

namespace cudump::replay {

// Gives back what was taken from the driver, the newest first.
class Releases {
 public:
  Releases() = default;
  Releases(const Releases&) = delete;
  Releases& operator=(const Releases&) = delete;
  ~Releases() {
    for (; !releases_.empty(); releases_.pop_back()) releases_.back()();
  }

  void add(std::function<Result<>()> release) { releases_.push_back(std::move(release)); }

 private:
  std::vector<std::function<Result<>()>> releases_;
};

Result<CUmodule> load_module(const LoadedDriver& driver, const std::string& image, Releases& releases);
// With the function attributes that it had.
Result<CUfunction> find_kernel(const LoadedDriver& driver, CUmodule module, const Capture& capture);
// Waits for it, and gives the microseconds that it took.
Result<double> launch_kernel(const LoadedDriver& driver, CUfunction kernel, const Capture::Configuration& launch);
// Waits for the second event, and gives microseconds.
Result<double> time_between(const Driver& driver, CUevent start, CUevent end);

}  // namespace cudump::replay
