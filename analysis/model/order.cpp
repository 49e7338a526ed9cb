#include "analysis/model/order.h"

#include <algorithm>

namespace cudump::model {

Timeline Order::add_timeline() {
  timelines_.emplace_back();
  return static_cast<Timeline>(timelines_.size() - 1);
}

Stamp Order::advance(Timeline timeline) { return {timeline, ++timelines_[timeline].tick}; }

// Work that is done drops out, which keeps clocks short.
void Order::merge(Clock& into, const Clock& other) const {
  merged_.resize(into.size() + other.size());
  std::ranges::merge(into, other, merged_.begin(), {}, &Stamp::timeline, &Stamp::timeline);
  into.clear();
  for (const Stamp stamp : merged_) {
    if (is_done(stamp)) continue;
    if (into.empty() || into.back().timeline != stamp.timeline) into.push_back(stamp);
    into.back().tick = std::max(into.back().tick, stamp.tick);
  }
}

Clock Order::clock_of(Timeline timeline) const {
  Clock clock{latest(timeline)};
  if (!timelines_[timeline].after.empty()) merge(clock, timelines_[timeline].after);
  return clock;
}

void Order::wait(Timeline timeline, const Clock& clock) { merge(timelines_[timeline].after, clock); }

void Order::wait_for_unknown(Timeline timeline) { wait(timeline, {advance(unknown)}); }

void Order::complete(const Clock& clock) {
  // Whatever was waited for has happened, and it could be any work so far.
  if (!clock.empty() && clock[0].timeline == unknown && !is_done(clock[0]))
    for (size_t timeline = unknown + 1; timeline < timelines_.size(); ++timeline)
      timelines_[timeline].done = timelines_[timeline].tick;
  for (const Stamp stamp : clock)
    timelines_[stamp.timeline].done = std::max(timelines_[stamp.timeline].done, stamp.tick);
}

void Order::complete(Timeline timeline) {
  State& state = timelines_[timeline];
  complete(state.after);
  state.after.clear();
  state.done = state.tick;
}

uint64_t Order::awaited_tick(Timeline timeline, Timeline other) const {
  const Clock& after = timelines_[timeline].after;
  const auto found = std::ranges::lower_bound(after, other, {}, &Stamp::timeline);
  return found == after.end() || found->timeline != other ? 0 : found->tick;
}

bool Order::precedes(Stamp work, Timeline timeline) const {
  return work.timeline == timeline || is_done(work) || awaited_tick(timeline, work.timeline) >= work.tick;
}

bool Order::is_blind(Timeline timeline) const { return !is_done({unknown, awaited_tick(timeline, unknown)}); }

}  // namespace cudump::model
