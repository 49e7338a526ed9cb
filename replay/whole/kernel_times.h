#pragma once

#include <deque>

#include "replay/whole/replayer.h"

namespace cudump::replay {

// Times each launch and each graph between two events.
class KernelTimes final : public Onlooker {
 public:
  Result<> before(Replayer& replayer, const Work& work) override;
  Result<> after(Replayer& replayer, const Work& work) override;
  void settle(Replayer& replayer) override { collect(replayer.driver(), 0); }

  // A table, the costliest first. Empty if nothing was launched.
  std::string text() const;

 private:
  struct Total {
    uint64_t launches = 0;
    double nanoseconds = 0;
  };
  struct Timing {
    const Kernel* kernel;  // null for a graph
    CUevent start = nullptr, end = nullptr;
  };

  void collect(const Driver& driver, size_t left);

  std::deque<Timing> under_way_;
  std::set<const Kernel*> loaded_;
  std::map<std::string, Total> totals_;
};

}  // namespace cudump::replay
