// The same work on another thread of a pool is no difference. The same calls in another order on one thread are.
#include <algorithm>

#include "analysis/diff/match/callers_share.h"

namespace cudump::diff {
namespace {

// A call with no equal opposite it in its own pair of threads.
struct Stray {
  Key key;
  ItemIndex item;
  uint32_t pair;
};
using Strays = std::span<Stray>;

// Visits the strays of each key that both sides have. They are sorted by key.
void for_each_key(Strays a, Strays b, const std::function<void(Strays, Strays)>& visit) {
  while (!a.empty() && !b.empty()) {
    const Key key = std::min(a.front().key, b.front().key);
    const auto take = [&](Strays& strays) {
      size_t count = 0;
      while (count < strays.size() && strays[count].key == key) ++count;
      return std::exchange(strays, strays.subspan(count)).first(count);
    };
    const Strays in_a = take(a), in_b = take(b);
    if (!in_a.empty() && !in_b.empty()) visit(in_a, in_b);
  }
}

// Work has moved to or from a thread if the calls that one run has more of cannot account for its strays.
void mark_pool(Strays a, Strays b, std::vector<bool>& in_pool) {
  std::map<uint32_t, ptrdiff_t> surplus_of;
  for (const Stray& stray : a) ++surplus_of[stray.pair];
  for (const Stray& stray : b) --surplus_of[stray.pair];
  const ptrdiff_t total = std::ssize(a) - std::ssize(b);
  for (const auto& [pair, surplus] : surplus_of)
    if (surplus > std::max<ptrdiff_t>(total, 0) || surplus < std::min<ptrdiff_t>(total, 0)) in_pool[pair] = true;
}

}  // namespace

void Match::mark_pool_work(const std::vector<std::pair<ItemIndex, ItemIndex>>& of_caller) {
  for (size_t pair = 0; pair < threads.size(); ++pair) {
    if (!in_pool[pair]) continue;
    if (is_caller(threads[pair])) {
      for (const auto& [in_a, in_b] : of_caller) {
        if (in_a != no_item) a.is_pool_work[in_a] = true;
        if (in_b != no_item) b.is_pool_work[in_b] = true;
      }
      continue;
    }
    for (const ItemIndex item : a.thread(threads[pair].a)) a.is_pool_work[item] = true;
    for (const ItemIndex item : b.thread(threads[pair].b)) b.is_pool_work[item] = true;
  }
}

void Match::join_moved_calls() {
  std::array<std::vector<Stray>, 2> strays;
  const auto add_strays = [&](uint32_t pair, ItemIndex in_a, ItemIndex in_b) {
    const Key one = in_a == no_item ? 0 : key(a, in_a), other = in_b == no_item ? 0 : key(b, in_b);
    if (one == other) return;
    if (in_a != no_item) strays[0].push_back({one, in_a, pair});
    if (in_b != no_item) strays[1].push_back({other, in_b, pair});
  };
  for (uint32_t pair = 0; pair < threads.size(); ++pair)
    if (!is_caller(threads[pair]))
      walk(threads[pair], [&](ItemIndex in_a, ItemIndex in_b) { add_strays(pair, in_a, in_b); });
  std::vector<std::pair<ItemIndex, ItemIndex>> of_caller;
  if (is_caller(threads.front())) {
    of_caller = callers_share(*this, surplus_of_others(*this), callers_cut_);
    for (const auto& [in_a, in_b] : of_caller) add_strays(0, in_a, in_b);
  }
  for (auto& list : strays)
    std::stable_sort(list.begin(), list.end(), [](const Stray& x, const Stray& y) { return x.key < y.key; });

  // In runs that differ a lot, some calls are equal across threads by chance. In a pool, most strays are found again.
  std::vector<size_t> count(threads.size()), found(threads.size());
  for (const auto& list : strays)
    for (const Stray& stray : list) ++count[stray.pair];
  for_each_key(strays[0], strays[1], [&](Strays in_a, Strays in_b) {
    mark_pool(in_a, in_b, in_pool);
    for (size_t at = 0; at < std::min(in_a.size(), in_b.size()); ++at) ++found[in_a[at].pair], ++found[in_b[at].pair];
  });
  for (size_t pair = 0; pair < threads.size(); ++pair) {
    const bool is_mostly_found = 2 * found[pair] >= count[pair];
    in_pool[pair] = in_pool[pair] && is_mostly_found;
    work_moved_ |= in_pool[pair];
  }
  if (!work_moved_) return;

  admit_workers();
  mark_pool_work(of_caller);
  for_each_key(strays[0], strays[1], [&](Strays in_a, Strays in_b) {
    for (const Strays list : {in_a, in_b})
      std::stable_partition(list.begin(), list.end(), [&](const Stray& stray) { return bool(in_pool[stray.pair]); });
    for (size_t at = 0; at < std::min(in_a.size(), in_b.size()); ++at) {
      if (in_pool[in_a[at].pair] || in_pool[in_b[at].pair]) join(in_a[at].item, in_b[at].item, true);
    }
  });
}

// A worker may have got much the same jobs in both runs, in any order. It is known by starting as the others do.
void Match::admit_workers() {
  const auto start_of = [&](const Pair& pair) {
    return pair.a != unpaired ? key(a, a.process.threads[pair.a].front()) : key(b, b.process.threads[pair.b].front());
  };
  std::unordered_set<Key> starts;
  for (size_t pair = 0; pair < threads.size(); ++pair)
    if (in_pool[pair]) starts.insert(start_of(threads[pair]));
  for (size_t pair = 0; pair < threads.size(); ++pair)
    if (starts.contains(start_of(threads[pair]))) in_pool[pair] = true;
}

void Match::match_across_threads() {
  if (threads.size() < 2) return;
  join_moved_calls();
  if (work_moved_)
    join_pool_leftovers();
  else
    join_lone_calls();
}

}  // namespace cudump::diff
