#pragma once

#include "replay/counters/profiler.h"
#include "replay/whole/replayer.h"
#include "trace/data/capture.h"

namespace cudump::replay {

// Reads the counters of some launches of a whole replay, and leaves memory as it found it.
class ChosenLaunches final : public Onlooker {
 public:
  // With no choice, the first launch of each kernel.
  ChosenLaunches(std::unique_ptr<Profiler> profiler, std::vector<LaunchChoice> choices)
      : profiler_(std::move(profiler)), choices_(std::move(choices)), matched_(choices_.size()) {}

  Result<> before(Replayer& replayer, const Work& work) override;
  std::string text() const { return text_.empty() ? "\nNo launch was chosen for counters.\n" : text_; }

 private:
  bool chooses(const Kernel& kernel);

  std::unique_ptr<Profiler> profiler_;
  std::vector<LaunchChoice> choices_;
  std::vector<uint64_t> matched_;  // by choice
  std::set<std::string> seen_;
  std::string text_;
};

}  // namespace cudump::replay
