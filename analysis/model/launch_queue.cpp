#include "analysis/model/launch_queue.h"

namespace cudump::model {

LaunchQueue::Step LaunchQueue::Step::between(const PendingLaunch& earlier, const PendingLaunch& later) {
  const uint64_t tick = later.stamp.tick - earlier.stamp.tick;
  const uint64_t seq = later.seq - earlier.seq;
  const uint64_t run_by = later.run_by - earlier.run_by;
  const bool is_near = later.stamp.timeline == earlier.stamp.timeline && (tick | seq | run_by) <= UINT16_MAX;
  if (!is_near || earlier.crumb_of_run || later.crumb_of_run) return {};
  return {later.kernel, static_cast<uint16_t>(tick), static_cast<uint16_t>(seq), static_cast<uint16_t>(run_by), false};
}

void LaunchQueue::Step::move(PendingLaunch& launch) const {
  launch.kernel = kernel;
  launch.stamp.tick += tick;
  launch.seq += seq;
  launch.run_by += run_by;
}

void LaunchQueue::push_back(PendingLaunch launch) {
  if (empty()) {
    front_ = launch;
  } else if (steps_.emplace_back(Step::between(back_, launch)).is_leap) {
    leaps_.push_back(launch);
  }
  back_ = std::move(launch);
  ++size_;
}

void LaunchQueue::pop_front() {
  --size_;
  if (empty()) return;
  if (steps_.front().is_leap) {
    front_ = std::move(leaps_.front());
    leaps_.pop_front();
  } else {
    steps_.front().move(front_);
  }
  steps_.pop_front();
}

void LaunchQueue::for_each(const std::function<void(const PendingLaunch&)>& visit) const {
  if (empty()) return;
  PendingLaunch launch = front_;
  visit(launch);
  auto next_leap = leaps_.begin();
  for (const Step& step : steps_) {
    if (step.is_leap)
      launch = *next_leap++;
    else
      step.move(launch);
    visit(launch);
  }
}

}  // namespace cudump::model
