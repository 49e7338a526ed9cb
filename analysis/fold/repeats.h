// Finds where a stack of hashes may end in two equal rounds, in constant time for each hash.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "analysis/fold/ring.h"

namespace cudump {

// Its indices are those of a Ring.
class Repeats {
 public:
  // A loop has the length of its round, and anything else 0.
  void push(uint64_t shape, size_t round);
  void pop();
  void drop_front();
  uint64_t hash_of(size_t from, size_t length) const {
    const uint64_t after = from + length == entries_.end() ? hash_ : entries_[from + length].hash_before;
    return after - entries_[from].hash_before * powers_[length];
  }

  // Each stops as soon as `take` gives true, and says whether it did.
  // The indices of loops that have a round's worth of entries above them.
  template <class Take>
  bool find_due_loop(Take&& take) {
    const size_t top = entries_.end() - 1;
    for (size_t index = due_heads_[top]; index >= entries_.first(); index = entries_[index].previous_due)
      if (index + entries_[index].round == top && take(index)) return true;
    return false;
  }
  // The lengths of rounds that the stack ends in twice, the shortest first. Ask once for each top that stays.
  template <class Take>
  bool find_twice(Take&& take) {
    const size_t longest = entries_.size() / 2, top = entries_.end() - 1;
    const auto takes = [&](size_t length) { return is_twice(length) && take(length); };
    const size_t lowest_short = top - std::min(longest, gram_length - 1);
    for (size_t index = entries_[top].previous_shape; index >= lowest_short; index = entries_[index].previous_shape)
      if (takes(top - index)) return true;

    const size_t lowest = top - std::min(longest, long_round - 1);
    size_t index = entries_[top].previous_gram;
    for (size_t tried = 0; tried < most_candidates && index >= lowest; ++tried) {
      if (top - index >= gram_length && takes(top - index)) return true;
      index = entries_[index].previous_gram;
    }
    if (entries_.size() >= long_round + anchor_length) find_prospects();
    return has_prospects(1) && std::ranges::any_of(prospective_lengths(), takes);
  }

 private:
  // Short rounds are all tried. A longer one is looked for at the nearest places where the last gram was seen.
  static constexpr size_t gram_length = 16, most_candidates = 32;
  // An index of all the window would not stay in the processor's caches. So a long round is found through the few
  // entries that are anchors: the stack passes the twin of one shortly before the second round is complete.
  static constexpr size_t long_round = 512, anchor_spacing = 64, anchor_length = long_round - anchor_spacing;

  // Each `previous` is the next lower index in the same bucket.
  struct Entry {
    uint64_t shape, hash_before;  // the hash rolls over the shapes
    size_t previous_shape, previous_gram, previous_due;
    uint32_t round, gram_key;
  };
  struct Anchor {
    size_t previous;
    uint32_t key;
  };
  // When the top was at `index`, the stack was at most one spacing short of two rounds of this length.
  struct Prospect {
    size_t index, length;
  };
  // A power of two of them, which keys share.
  template <class T>
  struct Buckets {
    std::vector<T> values;

    void reset(size_t count) { values.assign(std::max<size_t>(count, 1), {}); }
    T& operator[](size_t key) { return values[key & (values.size() - 1)]; }
  };

  bool is_twice(size_t length) const {
    const size_t second = entries_.end() - length, start = second - length;
    return entries_[start].shape == entries_[second].shape && hash_of(start, length) == hash_of(second, length);
  }
  bool has_prospects(size_t count) const {
    return prospects_.size() >= count && prospects_[prospects_.end() - count].index + anchor_spacing >= entries_.end();
  }
  std::vector<size_t> prospective_lengths() const;
  uint32_t key_of_gram(size_t end, size_t length) const;
  void find_prospects();
  void link(size_t index);
  void resize_indexes();

  Ring<Entry> entries_;
  Ring<Prospect> prospects_;
  Buckets<Anchor> anchors_;  // by index over the spacing
  Buckets<size_t> shape_heads_, gram_heads_, due_heads_, anchor_heads_;
  std::vector<uint64_t> powers_{1};
  uint64_t hash_ = 0;
};

}  // namespace cudump
