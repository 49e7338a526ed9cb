// Hardware counters, through CUPTI's range profiler.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "driver/driver.h"

namespace cudump::replay {

struct Reading {
  std::string counter;
  double value;
};

// Its members need a current context.
class Profiler {
 public:
  using Step = std::function<Result<>()>;

  // With no names, the usual counters. It only finds the library.
  static Result<std::unique_ptr<Profiler>> load(const std::vector<std::string>& counters);
  virtual ~Profiler() = default;

  // A line for each counter of the GPU.
  virtual Result<std::string> list(const Driver& driver) = 0;
  // The GPU counts only a few things at once, so there may be several passes. Each calls `prepare` and then `launch`.
  virtual Result<std::vector<Reading>> measure(const Driver& driver, const Step& prepare, const Step& launch) = 0;
};

// Indented lines. Each pass starts with the memory that `restore` gives it, and with none of that in the GPU's cache.
Result<std::string> count_launch(Profiler& profiler, const Driver& driver, const Profiler::Step& restore,
                                 const Profiler::Step& launch);

}  // namespace cudump::replay
