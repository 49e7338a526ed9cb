#pragma once

#include <deque>
#include <functional>

#include "analysis/model/order.h"
#include "trace/calls/aftermath.h"

namespace cudump::model {

struct PendingLaunch {
  Stamp stamp;
  const Kernel* kernel;
  uint64_t seq, run_by;  // They differ in a graph.
  Breadcrumb crumb = {}, crumb_of_run = {};
  Clock after = {};  // only with breadcrumbs
};

// A program that seldom waits leaves a long queue. So a launch is kept as a step from the one before it, if it can be.
class LaunchQueue {
 public:
  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  const PendingLaunch& front() const { return front_; }
  void push_back(PendingLaunch launch);
  void pop_front();
  void for_each(const std::function<void(const PendingLaunch&)>& visit) const;

 private:
  struct Step {
    const Kernel* kernel = nullptr;
    uint16_t tick = 0, seq = 0, run_by = 0;
    bool is_leap = true;  // Then the launch is the next of `leaps_`.

    static Step between(const PendingLaunch& earlier, const PendingLaunch& later);
    void move(PendingLaunch& launch) const;
  };

  size_t size_ = 0;
  PendingLaunch front_ = {}, back_ = {};
  std::deque<Step> steps_;  // one for each launch behind the front
  std::deque<PendingLaunch> leaps_;
};

}  // namespace cudump::model
