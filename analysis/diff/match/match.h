// Which call and which object of one process is which of another.
#pragma once

#include <algorithm>

#include "analysis/diff/match/align.h"
#include "analysis/diff/side.h"

namespace cudump::diff {

struct MatchSide {
  explicit MatchSide(const SideProcess& source) : process(source), object_partner(source.objects.size()) {}

  const SideProcess& process;
  std::vector<ItemIndex> partner;
  std::vector<bool> moved;         // its partner is in another thread, or out of order
  std::vector<bool> excused;       // it has none, and needs none
  std::vector<bool> is_in_job;     // one that is paired with a job of the other run
  std::vector<bool> is_pool_work;  // its order does not count
  std::vector<ObjectId> object_partner;
  std::vector<Key> keys;  // by form

  Key key(ItemIndex item) const { return keys[process.items[item].form]; }
  const std::vector<ItemIndex>& thread(size_t index) const {
    static const std::vector<ItemIndex> none;
    return index == unpaired ? none : process.threads[index];
  }
};

// In the allocation `object` of A and its partner. The offsets are in units of block_alignment.
struct MovedBlock {
  ObjectId object;
  uint32_t in_a, in_b;
};
constexpr uint64_t block_key(ObjectId object, uint32_t block) { return uint64_t{object} << 32 | block; }

// The threads that make the first call of each process.
inline bool is_caller(const Pair& pair) { return pair.a == 0 && pair.b == 0; }

// The calls of a job of a pool, in A and in B.
using JobPair = std::array<std::span<const ItemIndex>, 2>;

// Why two calls count as the same though their keys differ.
enum class Pardon : uint8_t { none, makes_alike, abutting_memory, swapped_event };

class Match {
 public:
  // Only aligns each thread with its partner, with the objects anonymous.
  Match(const SideProcess& in_a, const SideProcess& in_b, const Subjects& subjects);
  // Does the rest. Unless `placement_counts`, it looks for blocks that have moved and events that are swapped.
  void settle(bool placement_counts);

  MatchSide a, b;
  std::vector<Pair> threads;
  std::vector<bool> in_pool;  // for each of those: it has given work to another, or taken some
  std::vector<MovedBlock> moved_blocks;
  std::vector<Pardon> pardons;  // for each call of A
  // The partners of B's tensors; and by the call of A, the positions at which its partner takes another.
  std::vector<uint32_t> tensor_in_a;
  std::unordered_map<ItemIndex, std::vector<uint32_t>> other_tensors;

  bool has_pool() const { return std::ranges::find(in_pool, true) != in_pool.end(); }
  // Equal on both sides for objects that are paired.
  uint64_t identity(const MatchSide& side, ObjectId object) const;
  // The same for a place in an object, in a call of that form.
  uint64_t meaning(const MatchSide& side, const Form& form, Reference reference) const;
  // Where a block of B lies in A, if it has moved or lies where one has moved from. That is then only_in_b.
  std::optional<uint32_t> block_in_a(ObjectId object_of_b, uint32_t block) const;
  static constexpr uint32_t only_in_b = UINT32_MAX;
  const Traits& traits_of(const Form& form) const { return subjects_[form.subject].traits; }
  Key key(const MatchSide& side, ItemIndex item) const { return side.key(item); }
  // Either may be no_item.
  bool is_equal(ItemIndex in_a, ItemIndex in_b) const {
    return in_a != no_item && in_b != no_item && key(a, in_a) == key(b, in_b);
  }
  // After a change of the objects' partners.
  void renew_keys();
  uint64_t opaque_key(const MatchSide& side, ItemIndex item) const;

  // The references of two calls that are not opaque, the first with the first and so on.
  template <class Visit>
  void for_each_reference_pair(ItemIndex in_a, ItemIndex in_b, Visit&& visit) const {
    const std::span<const Reference> others = b.process.references_in(b.process.items[in_b].form);
    auto other = others.begin();
    a.process.for_each_reference(in_a, [&](Reference one) {
      if (one.opaque) return;
      while (other != others.end() && other->opaque) ++other;
      if (other == others.end()) return;
      visit(one, *other);
      ++other;
    });
  }

  // Each call of a pair of threads, in order, with its partner. One of the two may be no_item.
  template <class Visit>
  [[gnu::flatten]] void walk(const Pair& pair, Visit&& visit) const {
    const std::vector<ItemIndex>& in_b = b.thread(pair.b);
    auto next_b = in_b.begin();
    const auto visit_insertions_before = [&](ItemIndex stop) {
      for (; next_b != in_b.end() && *next_b != stop; ++next_b)
        if (b.partner[*next_b] == no_item && !b.excused[*next_b]) visit(no_item, *next_b);
    };
    for (const ItemIndex item : a.thread(pair.a)) {
      const ItemIndex partner = a.partner[item];
      if (partner != no_item && !a.moved[item]) visit_insertions_before(partner);
      if (!a.excused[item]) visit(item, partner);
    }
    visit_insertions_before(no_item);
  }

  template <class Visit>
  void walk_between_jobs(const Pair& pair, Visit&& visit) const {
    walk(pair, [&](ItemIndex in_a, ItemIndex in_b) {
      if (!is_in_job(in_a, in_b)) visit(in_a, in_b);
    });
  }
  // Of a step of a walk.
  bool is_in_job(ItemIndex in_a, ItemIndex in_b) const {
    return in_a != no_item ? a.is_in_job[in_a] : b.is_in_job[in_b];
  }
  bool is_pool_work(ItemIndex in_a, ItemIndex in_b) const {
    return (in_a != no_item && a.is_pool_work[in_a]) || (in_b != no_item && b.is_pool_work[in_b]);
  }

 private:
  void match_objects_and_calls(bool has_doubts, bool placement_counts);
  void match_calls();
  void align_threads();
  void pair_threads();
  bool is_alignment_kept() const;
  void pardon_makers();
  std::vector<Key> keys_of(const MatchSide& side, std::span<const ItemIndex> items) const;
  // None of them has a partner yet.
  void align_items(std::span<const ItemIndex> in_a, std::span<const ItemIndex> in_b, bool moved);
  void join(ItemIndex in_a, ItemIndex in_b, bool moved);
  // In match_releases.cpp.
  bool has_stray_release(const Pair& pair) const;
  void match_releases(const Pair& pair, bool Traits::* in_row);
  // In find_pool.cpp. It also pairs the pool's jobs.
  void find_pool();
  // In match_pool.cpp.
  void match_across_threads();
  void align_jobs();
  void mark_pool_work();
  void join_moved_calls(bool also_in_jobs);
  // In match_leftovers.cpp.
  using Leftovers = std::array<std::vector<ItemIndex>, 2>;
  void join_pool_leftovers();
  void join_lone_calls();
  void excuse_preparations(MatchSide& side, std::vector<ItemIndex>& left);
  void join_similar_calls(Leftovers& left);
  void join_alike(Leftovers& left, const std::function<uint64_t(const MatchSide&, ItemIndex)>& sort_of);
  // In pair_objects.cpp. With `sure_only`, objects of threads that might be each other's stay unpaired.
  void pair_objects(bool sure_only);
  void forget_private_objects();
  // In moved_blocks.cpp. True if the calls have to be matched again.
  bool find_moved_blocks();
  uint64_t count_unequalled() const;
  void set_moved_blocks(std::vector<MovedBlock> moves);
  // In end_pointers.cpp.
  void pardon_end_pointers();
  // In swapped_events.cpp.
  void excuse_swapped_events();

  const Subjects& subjects_;
  bool objects_final_ = false;  // until then, an object with no partner may be any
  bool offsets_count_ = true;
  std::unordered_map<uint64_t, uint32_t> block_in_a_;  // by the object of A and the block of B
  bool pool_shares_objects_ = false;                   // its threads make objects for others
  std::vector<JobPair> jobs_;
};

}  // namespace cudump::diff
