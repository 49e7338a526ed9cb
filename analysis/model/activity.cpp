#include "analysis/model/activity.h"

#include <algorithm>

#include "base/numbers.h"

namespace cudump::model {
namespace {

constexpr size_t most_pending = 1 << 16;

// Keeps the launches that have not ended, and do not wait for another that has not.
class BreadcrumbSieve {
 public:
  explicit BreadcrumbSieve(std::string page) : page_(std::move(page)) {}

  // The launches of one call: one, or those of a graph.
  void take(std::span<const PendingLaunch> run) {
    const Breadcrumb whole = run.front().crumb_of_run;
    if (whole && whole.has_ended(page_)) return;
    std::vector<PendingLaunch> free;
    std::ranges::copy_if(run, std::back_inserter(free), [&](const PendingLaunch& one) { return !is_held_up(one); });
    const size_t before = kept_.size();
    for (const PendingLaunch& launch : free) {
      if ((launch.crumb && launch.crumb.has_ended(page_)) || is_held_up(launch)) continue;
      kept_.push_back(launch);
      if (launch.crumb) hold_up(launch);
    }
    // A graph that has not begun still shows the end of its last run.
    if (kept_.size() == before) kept_.insert(kept_.end(), free.begin(), free.end());
    if (whole)
      for (const PendingLaunch& launch : run) hold_up(launch);
  }

  std::vector<PendingLaunch> kept() && { return std::move(kept_); }

 private:
  void hold_up(const PendingLaunch& launch) { first_unended_.try_emplace(launch.stamp.timeline, launch.stamp.tick); }

  bool is_held_up(const PendingLaunch& launch) const {
    return std::ranges::any_of(launch.after, [&](Stamp awaited) {
      const auto first = first_unended_.find(awaited.timeline);
      return first != first_unended_.end() && first->second <= awaited.tick;
    });
  }

  std::string page_;
  std::unordered_map<Timeline, uint64_t> first_unended_;
  std::vector<PendingLaunch> kept_;
};

std::vector<PendingLaunch> sift(const std::vector<PendingLaunch>& launches, std::string page) {
  BreadcrumbSieve sieve(std::move(page));
  for (auto first = launches.begin(); first != launches.end();) {
    const auto end = std::find_if(first, launches.end(), [&](const auto& one) { return one.run_by != first->run_by; });
    sieve.take({first, end});
    first = end;
  }
  return std::move(sieve).kept();
}

bool is_within(const Clock& clock, Stamp work) {
  return std::ranges::any_of(clock,
                             [&](Stamp last) { return last.timeline == work.timeline && last.tick >= work.tick; });
}

}  // namespace

bool launches_block(const Process& process) {
  const auto variable = process.environment.find("CUDA_LAUNCH_BLOCKING");
  return variable != process.environment.end() && parse_number(variable->second).value_or(0) != 0;
}

void Activity::ask_launch(const Call& call) {
  if (const Breadcrumb crumb = Breadcrumb::of(call)) captured_crumbs_[call.seq] = crumb;
}

void Activity::run_launch(const Operation& launch, const Call& call, Stamp stamp) {
  if (!launches_block_) launches_block_ = launches_block(*call.process);
  if (launch.seq == call.seq && launch.verb == Verb::launches && *launches_block_) {
    last_ended_ = call.seq;
    return;
  }
  while (!launches_.empty() && (launches_.size() == most_pending || order_.is_seen_done(launches_.front().stamp))) {
    last_ended_ = launches_.front().run_by;
    launches_.pop_front();
  }
  PendingLaunch pending{stamp, launch.kernel, launch.seq, call.seq};
  pending.crumb_of_run = Breadcrumb::of(call);
  if (pending.crumb_of_run) {
    pending.after = order_.clock_of(stamp.timeline);
    if (const auto captured = captured_crumbs_.find(launch.seq); captured != captured_crumbs_.end())
      pending.crumb = captured->second;
  }
  launches_.push_back(std::move(pending));
}

void Activity::note(const Call& call, OpenWait& wait, bool is_work) {
  ThreadActivity& thread = threads_[call.thread];
  thread.tid = call.tid;
  const int64_t start = call.start_time();
  latest_time_ = std::max(latest_time_, start);
  if (is_work && call.succeeded()) thread.last_work = last_work_ = call.seq;
  if (wait.kind == OpenWait::Kind::waits) longest_wait_ = std::max(longest_wait_, call.duration());

  const bool is_poll = wait.kind == OpenWait::Kind::polls;
  if (thread.open && thread.open->kind == OpenWait::Kind::polls) {
    OpenWait& row = *thread.open;
    const bool is_same_poll = is_poll && wait.object == row.object;
    // While the program adds work, it is not stuck.
    const bool goes_on = call.finished() && row.seq > last_work_ && !(is_same_poll && call.succeeded());
    if (goes_on && is_same_poll) row.last_seen = start;
    if (goes_on) return;
    longest_wait_ = std::max(longest_wait_, row.last_seen - row.since);
    thread.open.reset();
  }
  // Something has jumped out of the open call.
  if (thread.open && call.depth <= thread.open->depth) thread.open.reset();
  if (call.finished() && !(is_poll && call.failed())) return;
  wait.seq = call.seq;
  wait.depth = call.depth;
  wait.since = wait.last_seen = start;
  if (is_poll && !call.finished()) wait.kind = OpenWait::Kind::other;
  if (!call.finished() || !thread.open) thread.open = wait;
}

bool Activity::has_polled_long(const Call& call) const {
  const std::optional<OpenWait>& row = threads_.at(call.thread).open;
  return row && row->last_seen - row->since >= shortest_hang;
}

Unended Activity::unended(const Process& process, const std::optional<Clock>& awaited) const {
  Unended found{.is_cut = launches_.size() == most_pending};
  launches_.for_each([&](const PendingLaunch& launch) {
    if (!order_.is_seen_done(launch.stamp) && (!awaited || is_within(*awaited, launch.stamp)))
      found.launches.push_back(launch);
  });
  if (std::optional<std::string> page = breadcrumbs_of(process)) {
    found.launches = sift(found.launches, std::move(*page));
    found.by_breadcrumbs = true;
    found.is_cut = false;
  }
  return found;
}

uint64_t Activity::last_ended() const {
  uint64_t last = last_ended_;
  launches_.for_each([&](const PendingLaunch& launch) {
    if (order_.is_seen_done(launch.stamp)) last = std::max(last, launch.run_by);
  });
  return last;
}

}  // namespace cudump::model
