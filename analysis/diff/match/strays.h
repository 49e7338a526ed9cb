// The calls that have no equal opposite them, by their keys.
#pragma once

#include "analysis/diff/match/match.h"

namespace cudump::diff {

struct Stray {
  Key key;
  ItemIndex item;
  uint32_t pair;  // of threads
};
using StraysOfKey = std::span<Stray>;

class Strays {
 public:
  explicit Strays(const Match& match) : match_(match) {}

  // A step of a walk.
  void add(uint32_t pair, ItemIndex in_a, ItemIndex in_b) {
    if (match_.is_equal(in_a, in_b)) return;
    if (in_a != no_item) in_a_.push_back({match_.a.key(in_a), in_a, pair});
    if (in_b != no_item) in_b_.push_back({match_.b.key(in_b), in_b, pair});
  }

  // Those of one key are in the order in which they were added. One side may have none.
  void for_each_key(const std::function<void(StraysOfKey in_a, StraysOfKey in_b)>& visit);

 private:
  const Match& match_;
  std::vector<Stray> in_a_, in_b_;
};

}  // namespace cudump::diff
