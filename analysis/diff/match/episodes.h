// A trace does not say where the jobs of a pool start and end. An episode stands in for a job: a stretch of one
// thread during which it uses objects that no other thread does.
#pragma once

#include "analysis/diff/match/match.h"

namespace cudump::diff {

class Episodes {
 public:
  // Of the work of the match's pool.
  Episodes(const Match& match, const MatchSide& side);

  bool is_local(ObjectId object) const { return lives_[object].thread < shared; }
  bool contains(ItemIndex item) const { return contains_[item]; }

  using Steps = std::vector<std::pair<ItemIndex, ItemIndex>>;
  // Pairs the episodes of two sides, and tells how the calls of each pair line up. A call may be opposite no_item.
  // `twins` do exactly the same, each with its own objects.
  static void line_up(const Episodes& a, const Episodes& b, const std::function<void(const Steps&, bool twins)>& visit);

 private:
  static constexpr uint32_t unused = UINT32_MAX, shared = UINT32_MAX - 1;
  // Counted in the calls of the thread.
  struct Stretch {
    uint32_t thread = unused, begin = 0, end = 0;
  };

  void find_lives();
  ItemIndex item_at(const Stretch& episode, size_t at) const {
    return side_.process.threads[episode.thread][episode.begin + at];
  }
  std::vector<Key> keys_of(const Stretch& episode) const;
  uint64_t hash_of(const Stretch& episode) const;
  std::vector<Profile> profiles_of(const std::vector<Stretch>& episodes) const;
  static Steps steps_of(const Episodes& a, const Stretch& in_a, const Episodes& b, const Stretch& in_b);

  const Match& match_;
  const MatchSide& side_;
  std::vector<Stretch> lives_;  // of each object
  std::vector<Stretch> episodes_;
  std::vector<bool> contains_;
};

}  // namespace cudump::diff
