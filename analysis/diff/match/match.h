// Which call and which object of one process is which of another.
#pragma once

#include "analysis/diff/match/align.h"
#include "analysis/diff/side.h"

namespace cudump::diff {

struct MatchSide {
  explicit MatchSide(const SideProcess& source) : process(source), object_partner(source.objects.size()) {}

  const SideProcess& process;
  std::vector<ItemIndex> partner;
  std::vector<bool> moved;    // its partner is in another thread, or out of order
  std::vector<bool> excused;  // it has none, and needs none
  std::vector<ObjectId> object_partner;
  std::vector<Key> keys;  // by form

  const std::vector<ItemIndex>& thread(size_t index) const {
    static const std::vector<ItemIndex> none;
    return index == unpaired ? none : process.threads[index];
  }
};

class Match {
 public:
  Match(const SideProcess& in_a, const SideProcess& in_b, const Subjects& subjects);

  MatchSide a, b;
  std::vector<Pair> threads;
  std::vector<bool> in_pool;  // for each of those: it has given work to another, or taken some

  // Equal on both sides for objects that are paired.
  uint64_t identity(const MatchSide& side, ObjectId object) const;
  Key key(const MatchSide& side, ItemIndex item) const { return side.keys[side.process.items[item].form]; }
  // After a change of the objects' partners.
  void renew_keys();
  uint64_t opaque_key(const MatchSide& side, ItemIndex item) const;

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

 private:
  void match_calls();
  bool is_alignment_kept() const;
  std::vector<Key> keys_of(const MatchSide& side, const std::vector<ItemIndex>& items) const;
  // None of them has a partner yet.
  void align_items(const std::vector<ItemIndex>& in_a, const std::vector<ItemIndex>& in_b, bool moved);
  void join(ItemIndex in_a, ItemIndex in_b, bool moved);
  // In match_releases.cpp.
  bool has_stray_release(const Pair& pair) const;
  void match_releases(const Pair& pair, bool Traits::* in_row);
  // In match_pool.cpp.
  void match_across_threads();
  void join_moved_calls();
  void admit_workers();
  void join_likely_calls(std::array<std::vector<ItemIndex>, 2>& left);
  // In pair_objects.cpp. With `sure_only`, objects of threads that might be each other's stay unpaired.
  // True if threads of a pool make objects for each other, which once paired tell more about the rest.
  bool pair_objects(bool sure_only);

  const Subjects& subjects_;
  bool objects_final_ = false;  // until then, an object with no partner may be any
  bool work_moved_ = false;
  std::vector<std::pair<ItemIndex, ItemIndex>> likely_;  // opposite each other in jobs that are not quite the same
};

}  // namespace cudump::diff
