// The same work on another thread of a pool is no difference. The same calls in another order on one thread are.
#include <algorithm>

#include "analysis/diff/match/match.h"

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

void Match::join_moved_calls() {
  std::array<std::vector<Stray>, 2> strays;
  for (uint32_t pair = 0; pair < threads.size(); ++pair) {
    walk(threads[pair], [&](ItemIndex in_a, ItemIndex in_b) {
      const Key one = in_a == no_item ? 0 : key(a, in_a), other = in_b == no_item ? 0 : key(b, in_b);
      if (one == other) return;
      if (in_a != no_item) strays[0].push_back({one, in_a, pair});
      if (in_b != no_item) strays[1].push_back({other, in_b, pair});
    });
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

// By key, because an equal call may have been left in place of the one that is meant.
void Match::join_likely_calls(std::array<std::vector<ItemIndex>, 2>& left) {
  if (likely_.empty()) return;
  std::unordered_multimap<Key, ItemIndex> in_a, in_b;
  for (const ItemIndex item : left[0]) in_a.emplace(key(a, item), item);
  for (const ItemIndex item : left[1]) in_b.emplace(key(b, item), item);
  for (const auto& [likely_a, likely_b] : likely_) {
    const auto one = in_a.find(key(a, likely_a)), other = in_b.find(key(b, likely_b));
    if (one == in_a.end() || other == in_b.end()) continue;
    join(one->second, other->second, true);
    in_a.erase(one);
    in_b.erase(other);
  }
  std::erase_if(left[0], [&](ItemIndex item) { return a.partner[item] != no_item; });
  std::erase_if(left[1], [&](ItemIndex item) { return b.partner[item] != no_item; });
}

void Match::match_across_threads() {
  join_moved_calls();
  // What is left in the pool may have moved and changed too, or be a thread getting ready.
  std::array<std::vector<ItemIndex>, 2> left;
  for (size_t pair = 0; pair < threads.size(); ++pair) {
    if (!in_pool[pair]) continue;
    walk(threads[pair], [&](ItemIndex in_a, ItemIndex in_b) {
      if (in_a != no_item && in_b != no_item && key(a, in_a) == key(b, in_b)) return;
      if (in_a != no_item) left[0].push_back(in_a);
      if (in_b != no_item) left[1].push_back(in_b);
    });
  }
  for (MatchSide* side : {&a, &b}) {
    for (const ItemIndex item : left[side == &b]) side->partner[item] = no_item;
    const MatchSide& other = side == &a ? b : a;
    const auto prepares = [&](const MatchSide& of, ItemIndex item) {
      return subjects_[of.process.form_of(item).subject].traits.prepares_thread;
    };
    std::unordered_set<Key> usual;
    for (ItemIndex item = 0; !left[side == &b].empty() && item < other.partner.size(); ++item)
      if (prepares(other, item)) usual.insert(key(other, item));
    std::erase_if(left[side == &b], [&](ItemIndex item) {
      const bool is_excused = prepares(*side, item) && usual.contains(key(*side, item));
      side->excused[item] = is_excused;
      return is_excused;
    });
  }
  join_likely_calls(left);
  align_items(left[0], left[1], true);
}

}  // namespace cudump::diff
