// What is left in a pool once equal calls are joined may have moved and changed too, or be a thread getting ready.
#include <algorithm>

#include "analysis/diff/match/match.h"

namespace cudump::diff {
namespace {

struct Lone {
  ItemIndex item;
  size_t pair;
};

// The calls with no partner that stand in short rows. A long row is more likely a loop's extra rounds.
std::array<std::vector<Lone>, 2> lone_calls(const Match& match) {
  constexpr size_t longest_row = 3;
  std::array<std::vector<Lone>, 2> lone;
  std::array<std::vector<Lone>, 2> row;
  const auto end_row = [&] {
    for (const int side : {0, 1}) {
      if (row[side].size() <= longest_row) lone[side].insert(lone[side].end(), row[side].begin(), row[side].end());
      row[side].clear();
    }
  };
  for (size_t pair = 0; pair < match.threads.size(); ++pair) {
    match.walk(match.threads[pair], [&](ItemIndex in_a, ItemIndex in_b) {
      if (match.is_in_job(in_a, in_b)) return;
      if (in_b == no_item)
        row[0].push_back({in_a, pair});
      else if (in_a == no_item)
        row[1].push_back({in_b, pair});
      else if (!row[0].empty() || !row[1].empty())
        end_row();
    });
    end_row();
  }
  return lone;
}

bool is_worker(const Match& match, const Pair& pair) {
  const auto start_of = [&](const std::vector<ItemIndex>& thread) { return match.key(match.a, thread.front()); };
  return std::ranges::count(match.a.process.threads, start_of(match.a.thread(pair.a)), start_of) > 1;
}

// A thread of that side, and not this one, makes calls like these of A in a row.
bool is_done_elsewhere(const Match& match, const MatchSide& side, size_t thread, std::span<const ItemIndex> calls) {
  const auto is_alike = [&](ItemIndex item, ItemIndex in_a) {
    return side.process.form_of(item).shape == match.a.process.form_of(in_a).shape;
  };
  return std::ranges::any_of(side.process.threads, [&](const std::vector<ItemIndex>& other) {
    return &other != &side.thread(thread) && !std::ranges::search(other, calls, is_alike).empty();
  });
}

// A worker may get two jobs that differ in one call in the other order. The call then has like neighbours in both
// places.
bool is_in_like_job(const Match& match, const Pair& pair, ItemIndex one, ItemIndex other) {
  constexpr ptrdiff_t fewest_neighbours = 4, fewest_on_worker = 3;
  const std::vector<ItemIndex>&in_a = match.a.thread(pair.a), &in_b = match.b.thread(pair.b);
  const ptrdiff_t place_a = std::ranges::lower_bound(in_a, one) - in_a.begin();
  const ptrdiff_t place_b = std::ranges::lower_bound(in_b, other) - in_b.begin();
  const auto is_alike = [&](ptrdiff_t distance) {
    const ptrdiff_t at_a = place_a + distance, at_b = place_b + distance;
    if (at_a < 0 || at_b < 0 || at_a >= std::ssize(in_a) || at_b >= std::ssize(in_b)) return false;
    return match.a.process.form_of(in_a[at_a]).shape == match.b.process.form_of(in_b[at_b]).shape;
  };
  ptrdiff_t before = 0, behind = 0;
  while (before < fewest_neighbours && is_alike(-before - 1)) ++before;
  while (behind < fewest_neighbours && is_alike(behind + 1)) ++behind;
  if (is_worker(match, pair)) return before + behind >= fewest_on_worker;
  // Elsewhere it takes a job that another thread has too. The neighbours may reach beyond it, so any four will do.
  std::vector<ItemIndex> neighbours(in_a.begin() + place_a - before, in_a.begin() + place_a + behind + 1);
  std::erase(neighbours, one);
  const auto makes_or_releases = [&](ItemIndex item) {
    const Traits& traits = match.traits_of(match.a.process.form_of(item));
    return traits.only_releases || std::ranges::any_of(match.a.process.references_in(match.a.process.items[item].form),
                                                       [](Reference reference) { return reference.is_made; });
  };
  for (size_t first = 0; first + fewest_neighbours <= neighbours.size(); ++first) {
    const auto calls = std::span(neighbours).subspan(first, fewest_neighbours);
    if (std::ranges::none_of(calls, makes_or_releases)) continue;
    if (is_done_elsewhere(match, match.a, pair.a, calls) || is_done_elsewhere(match, match.b, pair.b, calls))
      return true;
  }
  return false;
}

}  // namespace

void Match::join_alike(Leftovers& left, const std::function<uint64_t(const MatchSide&, ItemIndex)>& sort_of) {
  std::unordered_map<uint64_t, std::vector<ItemIndex>> waiting;
  for (size_t place = left[1].size(); place > 0; --place) {
    const ItemIndex item = left[1][place - 1];
    waiting[sort_of(b, item)].push_back(item);
  }
  for (const ItemIndex item : left[0]) {
    const auto others = waiting.find(sort_of(a, item));
    if (others == waiting.end() || others->second.empty()) continue;
    join(item, others->second.back(), true);
    others->second.pop_back();
  }
  std::erase_if(left[0], [&](ItemIndex item) { return a.partner[item] != no_item; });
  std::erase_if(left[1], [&](ItemIndex item) { return b.partner[item] != no_item; });
}

// In any order: equal calls, those that differ only in their objects, those that differ only otherwise, and any two
// of one subject.
void Match::join_similar_calls(Leftovers& left) {
  join_alike(left, [&](const MatchSide& side, ItemIndex item) { return key(side, item); });
  join_alike(left, [](const MatchSide& side, ItemIndex item) { return side.process.form_of(item).shape; });
  join_alike(left, [&](const MatchSide& side, ItemIndex item) {
    const Form& form = side.process.form_of(item);
    uint64_t hash = form.subject;
    side.process.for_each_reference(item, [&](Reference reference) {
      if (!reference.opaque) hash = mix(hash, meaning(side, form, reference));
    });
    return hash;
  });
  join_alike(left, [](const MatchSide& side, ItemIndex item) { return side.process.form_of(item).subject; });
}

void Match::excuse_preparations(MatchSide& side, std::vector<ItemIndex>& left) {
  if (left.empty()) return;
  const MatchSide& other = &side == &a ? b : a;
  std::unordered_set<Key> usual;
  for (ItemIndex item = 0; item < other.partner.size(); ++item)
    if (traits_of(other.process.form_of(item)).prepares_thread) usual.insert(key(other, item));
  for (const ItemIndex item : left) side.excused[item] = usual.contains(key(side, item));
  std::erase_if(left, [&](ItemIndex item) { return side.excused[item]; });
}

// A short job that has moved and changed leaves no equal calls to show the pool by: only a few calls that one thread
// lacks and another has in addition.
void Match::join_lone_calls() {
  constexpr size_t most_lone = 16;
  const std::array<std::vector<Lone>, 2> lone = lone_calls(*this);
  if (lone[0].size() > most_lone || lone[1].size() > most_lone) return;
  std::vector<bool> has_shared_job(threads.size());
  for (const bool wants_equal : {true, false}) {
    for (const Lone& one : lone[0]) {
      for (const Lone& other : lone[1]) {
        const Key in_a = key(a, one.item), in_b = key(b, other.item);
        const bool are_free = a.partner[one.item] == no_item && b.partner[other.item] == no_item;
        const bool are_alike = wants_equal ? in_a == in_b : same_subject(in_a, in_b);
        if (!are_free || !are_alike) continue;
        const bool is_on_one_thread = one.pair == other.pair;
        if (is_on_one_thread && !is_in_like_job(*this, threads[one.pair], one.item, other.item)) continue;
        join(one.item, other.item, true);
        has_shared_job[one.pair] = true;
        has_shared_job[other.pair] = true;
      }
    }
  }
  // That job may be all that a worker has had.
  for (MatchSide* side : {&a, &b}) {
    std::vector<ItemIndex> left;
    for (const Lone& call : lone[side == &b])
      if (has_shared_job[call.pair] && side->partner[call.item] == no_item) left.push_back(call.item);
    excuse_preparations(*side, left);
  }
}

void Match::join_pool_leftovers() {
  Leftovers left, of_others, changed_of_others;
  for (const Pair& pair : threads) {
    walk(pair, [&](ItemIndex in_a, ItemIndex in_b) {
      const bool is_pair = in_a != no_item && in_b != no_item;
      if (is_pair && a.is_in_job[in_a] && b.is_in_job[in_b]) return;
      const bool is_pool_work = in_a != no_item ? a.is_pool_work[in_a] : b.is_pool_work[in_b];
      if (is_equal(in_a, in_b)) return;
      Leftovers& list = is_pool_work ? left : is_pair ? changed_of_others : of_others;
      if (in_a != no_item) list[0].push_back(in_a);
      if (in_b != no_item) list[1].push_back(in_b);
    });
  }
  for (MatchSide* side : {&a, &b}) {
    for (const ItemIndex item : left[side == &b]) side->partner[item] = no_item;
    excuse_preparations(*side, left[side == &b]);
    excuse_preparations(*side, of_others[side == &b]);
  }
  join_similar_calls(left);
  // Which calls are the pool's is only a guess.
  const std::array<std::vector<Lone>, 2> lone = lone_calls(*this);
  for (const int side : {0, 1}) {
    Leftovers mixed;
    mixed[side] = std::move(left[side]);
    const MatchSide& other = side == 0 ? b : a;
    for (const Lone& call : lone[1 - side])
      if (!other.is_pool_work[call.item]) mixed[1 - side].push_back(call.item);
    join_similar_calls(mixed);
    mixed[1 - side] = std::move(of_others[1 - side]);
    std::erase_if(mixed[1 - side], [&](ItemIndex item) { return other.partner[item] != no_item; });
    join_similar_calls(mixed);
    // A call that has moved to the caller may have been set opposite one of the caller's own.
    mixed[1 - side] = std::move(changed_of_others[1 - side]);
    join_alike(mixed, [](const MatchSide& own, ItemIndex item) { return own.key(item); });
    left[side] = std::move(mixed[side]);
  }
  align_items(left[0], left[1], true);
}

}  // namespace cudump::diff
