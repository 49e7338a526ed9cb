#include "analysis/model/order.h"

#include <algorithm>

namespace cudump::model {

Timeline Order::add_timeline() {
  timelines_.emplace_back();
  return static_cast<Timeline>(timelines_.size() - 1);
}

Stamp Order::advance(Timeline timeline) { return {timeline, ++timelines_[timeline].tick}; }

// Work that is seen to be done drops out, which keeps clocks short.
void Order::merge(Clock& into, const Clock& other) const {
  merged_.resize(into.size() + other.size());
  std::ranges::merge(into, other, merged_.begin(), {}, &Stamp::timeline, &Stamp::timeline);
  into.clear();
  for (const Stamp stamp : merged_) {
    if (is_seen_done(stamp)) continue;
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

void Order::wait_for_unknown(Timeline timeline) {
  if (timelines_[timeline].unknown_waits == 0) {
    const Timeline waits = add_timeline();
    timelines_[waits].is_unknown = true;
    timelines_[timeline].unknown_waits = waits;
  }
  wait(timeline, {advance(timelines_[timeline].unknown_waits)});
}

bool Order::has_open_unknown(const Clock& clock) const {
  return std::ranges::any_of(clock,
                             [&](Stamp stamp) { return timelines_[stamp.timeline].is_unknown && !is_done(stamp); });
}

void Order::mark_done(const Clock& clock) {
  // Whatever was waited for has happened, and it could be any work so far.
  if (has_open_unknown(clock))
    for (State& state : timelines_)
      if (!state.is_unknown) state.done = state.tick;
  for (const Stamp stamp : clock)
    timelines_[stamp.timeline].done = std::max(timelines_[stamp.timeline].done, stamp.tick);
}

void Order::complete(const Clock& clock) {
  mark_done(clock);
  for (const Stamp stamp : clock)
    timelines_[stamp.timeline].seen = std::max(timelines_[stamp.timeline].seen, stamp.tick);
}

void Order::presume_complete(Timeline timeline) {
  State& state = timelines_[timeline];
  mark_done(state.after);
  state.done = state.tick;
}

void Order::complete(Timeline timeline) {
  State& state = timelines_[timeline];
  complete(state.after);
  state.after.clear();
  state.done = state.seen = state.tick;
}

uint64_t Order::awaited_tick(Timeline timeline, Timeline other) const {
  const Clock& after = timelines_[timeline].after;
  const auto found = std::ranges::lower_bound(after, other, {}, &Stamp::timeline);
  return found == after.end() || found->timeline != other ? 0 : found->tick;
}

bool Order::precedes(Stamp work, Timeline timeline) const {
  return work.timeline == timeline || is_done(work) || awaited_tick(timeline, work.timeline) >= work.tick;
}

bool Order::is_blind(Timeline timeline) const { return has_open_unknown(timelines_[timeline].after); }

}  // namespace cudump::model
