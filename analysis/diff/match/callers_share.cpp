#include "analysis/diff/match/callers_share.h"

#include <algorithm>

#include "base/sorting.h"

namespace cudump::diff {
namespace {

// How many more calls of a key the other threads have without an equal opposite them in A than in B.
using Surplus = std::unordered_map<Key, int64_t>;

Surplus surplus_of_others(const Match& match) {
  Surplus surplus;
  for (const Pair& pair : match.threads) {
    if (is_caller(pair)) continue;
    match.walk_between_jobs(pair, [&](ItemIndex in_a, ItemIndex in_b) {
      if (match.is_equal(in_a, in_b)) return;
      if (in_a != no_item) ++surplus[match.key(match.a, in_a)];
      if (in_b != no_item) --surplus[match.key(match.b, in_b)];
    });
  }
  return surplus;
}

class ShareFinder {
 public:
  ShareFinder(const Match& match, Surplus surplus) : match_(match), surplus_(std::move(surplus)) {
    match.walk_between_jobs(match.threads.front(), [&](ItemIndex in_a, ItemIndex in_b) { add_step(in_a, in_b); });
  }

  std::vector<std::pair<ItemIndex, ItemIndex>> share() {
    // Work has most likely moved while the other threads ran, so those calls have the first claim.
    std::vector<std::pair<size_t, size_t>> by_distance;
    by_distance.reserve(clusters_.size());
    for (size_t index = 0; index < clusters_.size(); ++index)
      by_distance.emplace_back(distance_of(clusters_[index]), index);
    sort_stably(by_distance);
    constexpr size_t near = 24;
    for (const auto& [distance, index] : by_distance)
      if (distance <= near) note_strays(clusters_[index]);
    Cluster whole{steps_.size(), 0};
    for (const auto& [distance, index] : by_distance) {
      const Cluster& cluster = clusters_[index];
      if (claim(cluster, distance <= near))
        whole = {std::min(whole.begin, cluster.begin), std::max(whole.end, cluster.end)};
    }
    if (whole.end == 0) return {};
    return {steps_.begin() + static_cast<ptrdiff_t>(whole.begin), steps_.begin() + static_cast<ptrdiff_t>(whole.end)};
  }

 private:
  // Steps that differ, with few equal ones between them.
  struct Cluster {
    size_t begin, end;
  };

  void add_step(ItemIndex in_a, ItemIndex in_b) {
    constexpr size_t most_equal_in_cluster = 2;
    const size_t step = steps_.size();
    steps_.emplace_back(in_a, in_b);
    for (const int side : {0, 1}) {
      const ItemIndex item = side == 0 ? in_a : in_b;
      if (item == no_item) continue;
      if (item > next_item_[side]) shared_moments_.push_back(step);
      next_item_[side] = item + 1;
    }
    if (match_.is_equal(in_a, in_b)) return;
    if (clusters_.empty() || step > clusters_.back().end + most_equal_in_cluster) clusters_.push_back({step, step});
    clusters_.back().end = step + 1;
  }

  void note_strays(const Cluster& cluster) {
    for (const auto& [in_a, in_b] : std::span(steps_).first(cluster.end).subspan(cluster.begin)) {
      if (match_.is_equal(in_a, in_b)) continue;
      if (in_a != no_item) strays_[0].insert(match_.key(match_.a, in_a));
      if (in_b != no_item) strays_[1].insert(match_.key(match_.b, in_b));
    }
  }

  size_t distance_of(const Cluster& cluster) const {
    const auto next = std::ranges::lower_bound(shared_moments_, cluster.begin);
    const size_t ahead = next == shared_moments_.end() ? SIZE_MAX : *next - std::min(*next, cluster.end);
    return next == shared_moments_.begin() ? ahead : std::min(ahead, cluster.begin - *(next - 1));
  }

  // Takes the cluster's calls from the surplus, if enough of them are there. A job may have changed as well as moved.
  // Near the other threads' calls, it may also be one that the caller has in both runs, and that is out of line.
  bool claim(const Cluster& cluster, bool is_near) {
    std::vector<std::pair<Key, int>> claimed;
    size_t calls = 0, out_of_line = 0;
    const auto try_call = [&](const MatchSide& side, ItemIndex item, int sign) {
      if (item == no_item) return;
      ++calls;
      const auto found = surplus_.find(match_.key(side, item));
      if (found == surplus_.end() || found->second * sign >= 0) {
        out_of_line += is_near && strays_[sign > 0 ? 1 : 0].contains(match_.key(side, item));
        return;
      }
      found->second += sign;
      claimed.emplace_back(found->first, sign);
    };
    for (size_t step = cluster.begin; step < cluster.end; ++step) {
      const auto [in_a, in_b] = steps_[step];
      if (match_.is_equal(in_a, in_b)) continue;
      try_call(match_.a, in_a, 1);
      try_call(match_.b, in_b, -1);
    }
    if (3 * (claimed.size() + out_of_line) >= calls) return true;
    for (const auto& [key, sign] : claimed) surplus_[key] -= sign;
    return false;
  }

  const Match& match_;
  Surplus surplus_;
  std::vector<std::pair<ItemIndex, ItemIndex>> steps_;
  std::vector<Cluster> clusters_;
  std::array<std::unordered_set<Key>, 2> strays_;  // in the near clusters
  std::vector<size_t> shared_moments_;             // steps before which another thread has made a call
  std::array<ItemIndex, 2> next_item_{};
};

}  // namespace

std::vector<std::pair<ItemIndex, ItemIndex>> callers_share(const Match& match) {
  Surplus surplus = surplus_of_others(match);
  const bool is_even = std::ranges::all_of(surplus, [](const auto& entry) { return entry.second == 0; });
  if (is_even && !match.in_pool.front()) return {};
  return ShareFinder(match, std::move(surplus)).share();
}

}  // namespace cudump::diff
