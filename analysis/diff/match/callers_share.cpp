#include "analysis/diff/match/callers_share.h"

#include <algorithm>

#include "base/sorting.h"

namespace cudump::diff {
namespace {

constexpr size_t cut_error = 24;  // in steps

class ShareFinder {
 public:
  ShareFinder(const Match& match, Surplus surplus, std::optional<Cut> cut)
      : match_(match), surplus_(std::move(surplus)) {
    const auto is_behind_cut = [&](int side, ItemIndex item) {
      const std::vector<ItemIndex>& calls = side_of(side).thread(0);
      return item == no_item || (cut && (*cut)[side] < calls.size() && item >= calls[(*cut)[side]]);
    };
    match.walk(match.threads.front(), [&](ItemIndex in_a, ItemIndex in_b) {
      add_step(in_a, in_b, !is_behind_cut(0, in_a) || !is_behind_cut(1, in_b));
    });
  }

  std::vector<std::pair<ItemIndex, ItemIndex>> share() {
    // Work has most likely moved while the other threads ran, so those calls have the first claim.
    std::vector<std::pair<size_t, size_t>> by_distance;
    by_distance.reserve(clusters_.size());
    for (size_t index = 0; index < clusters_.size(); ++index)
      by_distance.emplace_back(distance_of(clusters_[index]), index);
    sort_stably(by_distance);
    constexpr size_t near = 64;
    Cluster whole{steps_.size(), 0};
    for (const auto& [distance, index] : by_distance) {
      const Cluster& cluster = clusters_[index];
      if (claim(cluster, distance <= near))
        whole = {std::min(whole.begin, cluster.begin), std::max(whole.end, cluster.end)};
    }
    if (whole.end == 0) return {};
    whole = with_whole_jobs(whole);
    return {steps_.begin() + static_cast<ptrdiff_t>(whole.begin), steps_.begin() + static_cast<ptrdiff_t>(whole.end)};
  }

 private:
  // Steps that differ, with few equal ones between them.
  struct Cluster {
    size_t begin, end;
  };

  // Of an object, in steps.
  struct Life {
    size_t begin = SIZE_MAX, end = 0;
    bool is_made = false;     // by this thread
    bool is_shared = false;   // another thread uses it too
    bool is_in_place = true;  // within the share, each call that uses it has an equal opposite it
    ObjectId opposite = 0;    // what the other run has in its place at first
  };
  using Lives = std::array<std::vector<Life>, 2>;

  const MatchSide& side_of(int side) const { return side == 0 ? match_.a : match_.b; }

  template <class Visit>
  void for_each_object(size_t step, const Visit& visit) const {
    for (const int side : {0, 1}) {
      const ItemIndex item = side == 0 ? steps_[step].first : steps_[step].second;
      if (item == no_item) continue;
      side_of(side).process.for_each_reference(item, [&](Reference reference) {
        if (!reference.opaque) visit(side, reference.object);
      });
    }
  }

  Lives lives_around(const Cluster& share) const {
    Lives lives;
    for (const int side : {0, 1}) {
      const SideProcess& process = side_of(side).process;
      lives[side].resize(process.objects.size());
      for (const ItemIndex item : process.threads.front())
        process.for_each_reference(item, [&](Reference use) { lives[side][use.object].is_made |= use.is_made; });
      for (const std::vector<ItemIndex>& thread : std::span(process.threads).subspan(1))
        for (const ItemIndex item : thread)
          process.for_each_reference(item, [&](Reference use) { lives[side][use.object].is_shared |= !use.opaque; });
    }
    for (size_t step = 0; step < steps_.size(); ++step) {
      const auto [in_a, in_b] = steps_[step];
      const bool strays = step >= share.begin && step < share.end && !match_.is_equal(in_a, in_b);
      for_each_object(step, [&](int side, ObjectId object) {
        Life& life = lives[side][object];
        life.begin = std::min(life.begin, step);
        life.end = step + 1;
        life.is_in_place &= !strays;
      });
      if (in_a == no_item || in_b == no_item) continue;
      match_.for_each_reference_pair(in_a, in_b, [&](Reference one, Reference other) {
        if (lives[0][one.object].begin == step) lives[0][one.object].opposite = other.object;
        if (lives[1][other.object].begin == step) lives[1][other.object].opposite = one.object;
      });
    }
    return lives;
  }

  // Two jobs may start and end alike. A job reaches as far as the objects that it has for itself.
  Cluster with_whole_jobs(const Cluster& core) const {
    const Lives lives = lives_around(core);
    // The jobs start once the objects that the threads share are made, and end near the cut.
    Cluster bounds{0, std::max(before_cut_, core.end) + cut_error};
    for (const std::vector<Life>& of_side : lives) {
      for (const Life& life : of_side) {
        const bool is_made_before = life.is_made && life.begin < core.begin;
        if (life.is_shared && is_made_before) bounds.begin = std::max(bounds.begin, life.begin + 1);
      }
    }
    const auto is_of_job = [&](int side, ObjectId object) {
      const Life &life = lives[side][object], &opposite = lives[1 - side][life.opposite];
      if (!life.is_made || life.is_shared || opposite.is_shared || life.begin < bounds.begin || life.end > bounds.end)
        return false;
      const bool encloses = life.begin < core.begin && life.end > core.end;
      return !(encloses && life.is_in_place && opposite.is_in_place);
    };
    Cluster whole = core;
    const auto widen = [&](int side, ObjectId object) {
      const Life& life = lives[side][object];
      if (is_of_job(side, object)) whole = {std::min(whole.begin, life.begin), std::max(whole.end, life.end)};
    };
    for (Cluster seen{core.begin, core.begin}; seen.begin > whole.begin || seen.end < whole.end;) {
      const bool goes_back = seen.begin > whole.begin;
      seen = {seen.begin - goes_back, seen.end + !goes_back};
      for_each_object(goes_back ? seen.begin : seen.end - 1, widen);
    }
    return whole;
  }

  void add_step(ItemIndex in_a, ItemIndex in_b, bool is_before_cut) {
    constexpr size_t most_equal_in_cluster = 2;
    const size_t step = steps_.size();
    steps_.emplace_back(in_a, in_b);
    for (const int side : {0, 1}) {
      const ItemIndex item = side == 0 ? in_a : in_b;
      if (item == no_item) continue;
      if (item > next_item_[side]) shared_moments_.push_back(step);
      next_item_[side] = item + 1;
    }
    if (is_before_cut) before_cut_ = step + 1;
    if (step > before_cut_ + cut_error || match_.is_equal(in_a, in_b)) return;
    if (in_a != no_item) strays_[0].insert(match_.key(match_.a, in_a));
    if (in_b != no_item) strays_[1].insert(match_.key(match_.b, in_b));
    if (clusters_.empty() || step > clusters_.back().end + most_equal_in_cluster) clusters_.push_back({step, step});
    clusters_.back().end = step + 1;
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
  size_t before_cut_ = 0;  // steps
  std::vector<Cluster> clusters_;
  std::array<std::unordered_set<Key>, 2> strays_;  // in the clusters
  std::vector<size_t> shared_moments_;             // steps before which another thread has made a call
  std::array<ItemIndex, 2> next_item_{};
};

}  // namespace

Surplus surplus_of_others(const Match& match) {
  Surplus surplus;
  for (const Pair& pair : match.threads) {
    if (is_caller(pair)) continue;
    match.walk(pair, [&](ItemIndex in_a, ItemIndex in_b) {
      if (match.is_equal(in_a, in_b)) return;
      if (in_a != no_item) ++surplus[match.key(match.a, in_a)];
      if (in_b != no_item) --surplus[match.key(match.b, in_b)];
    });
  }
  return surplus;
}

std::vector<std::pair<ItemIndex, ItemIndex>> callers_share(const Match& match, Surplus surplus,
                                                           std::optional<Cut> cut) {
  if (std::ranges::all_of(surplus, [](const auto& entry) { return entry.second == 0; })) return {};
  return ShareFinder(match, std::move(surplus), cut).share();
}

}  // namespace cudump::diff
