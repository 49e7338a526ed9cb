#pragma once

#include <functional>
#include <vector>

#include "driver/loaded_driver.h"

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

}  // namespace cudump::replay
