// After its jobs, the caller of a pool goes on with calls that may look much like them. Counting finds where: there,
// all threads together have made the same calls in both runs.
#include <algorithm>

#include "analysis/diff/match/callers_share.h"

namespace cudump::diff {
namespace {

// The calls of the other threads, and those of the caller up to a cut.
class Balance {
 public:
  Balance(const Match& match, Surplus of_others) : match_(match), surplus_(std::move(of_others)) {
    for (const auto& [key, calls] : surplus_) unequalled_ += std::abs(calls);
  }

  const Cut& cut() const { return cut_; }
  int64_t unequalled() const { return unequalled_; }
  bool has_next(int side) const { return cut_[side] < calls_of(side).size(); }

  void take(int side) {
    int64_t& calls = surplus_[next_key(side)];
    unequalled_ -= std::abs(calls);
    calls += side == 0 ? 1 : -1;
    unequalled_ += std::abs(calls);
    ++cut_[side];
  }
  void take_to(const Cut& cut) {
    for (const int side : {0, 1})
      while (cut_[side] < cut[side]) take(side);
  }
  // As long as a side's next call is one that the other has more of.
  void take_owed() {
    while (is_owed(0) || is_owed(1)) take(is_owed(0) ? 0 : 1);
  }

  // How many calls of `earlier` have found their equals since.
  int64_t settled_of(const Surplus& earlier) const {
    int64_t settled = 0;
    for (const auto& [key, calls] : earlier)
      settled += std::max<int64_t>(0, std::abs(calls) - std::abs(surplus_.at(key)));
    return settled;
  }

 private:
  const MatchSide& side_of(int side) const { return side == 0 ? match_.a : match_.b; }
  const std::vector<ItemIndex>& calls_of(int side) const { return side_of(side).thread(0); }
  Key next_key(int side) const { return match_.key(side_of(side), calls_of(side)[cut_[side]]); }

  bool is_owed(int side) const {
    const auto found = has_next(side) ? surplus_.find(next_key(side)) : surplus_.end();
    return found != surplus_.end() && (side == 0 ? found->second < 0 : found->second > 0);
  }

  const Match& match_;
  Surplus surplus_;
  int64_t unequalled_ = 0;
  Cut cut_{};
};

// The first cut that comes after the other threads' last calls, and has as many calls before it in both runs.
Cut earliest_cut(const Match& match) {
  std::array<size_t, 2> of_others{};
  size_t before = 0;
  for (const int side : {0, 1}) {
    const SideProcess& process = (side == 0 ? match.a : match.b).process;
    of_others[side] = process.items.size() - process.threads.front().size();
    for (const std::vector<ItemIndex>& thread : std::span(process.threads).subspan(1))
      before = std::max<size_t>(before, thread.back() + 1);
  }
  const auto own = [&](int side, const MatchSide& of) {
    return std::min(before - std::min(before, of_others[side]), of.thread(0).size());
  };
  return {own(0, match.a), own(1, match.b)};
}

}  // namespace

std::optional<Cut> cut_after_jobs(const Match& match, const Surplus& of_others) {
  constexpr int64_t fewest_moved = 3, by_chance = 2;
  Balance balance(match, of_others);
  const int64_t to_settle = balance.unequalled();
  if (to_settle < fewest_moved) return std::nullopt;
  balance.take_to(earliest_cut(match));

  Balance ahead = balance;
  Cut best = ahead.cut();
  for (int64_t fewest = ahead.unequalled(); fewest > by_chance && ahead.has_next(0) && ahead.has_next(1);) {
    ahead.take(0);
    ahead.take(1);
    if (ahead.unequalled() + by_chance >= fewest) continue;
    fewest = ahead.unequalled();
    best = ahead.cut();
  }
  balance.take_to(best);
  balance.take_owed();
  const int64_t settled = balance.settled_of(of_others);
  return settled >= fewest_moved && 3 * settled >= to_settle ? std::optional(balance.cut()) : std::nullopt;
}

}  // namespace cudump::diff
