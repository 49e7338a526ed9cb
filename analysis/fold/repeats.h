// Finds where a stack of hashes may end in two equal rounds, in constant time for each hash.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

namespace cudump {

// Indices keep their meaning when the front is dropped.
class Repeats {
 public:
  size_t first() const { return first_; }
  size_t end() const { return end_; }

  // A loop has the length of its round, and anything else 0.
  void push(uint64_t shape, size_t round);
  void pop();
  void drop_front() { ++first_; }
  uint64_t hash_of(size_t from, size_t length) const;

  // Each stops as soon as `take` gives true, and says whether it did.
  // The indices of loops that have a round's worth of entries above them.
  template <class Take>
  bool find_due_loop(Take&& take) const {
    const size_t top = end_ - 1;
    for (size_t index = heads_[due][top & mask_]; index >= first_; index = at(index).previous[due])
      if (index + at(index).round == top && take(index)) return true;
    return false;
  }
  // The lengths of rounds that the stack ends in twice, the shortest first.
  template <class Take>
  bool find_twice(Take&& take) const {
    const size_t longest = (end_ - first_) / 2, top = end_ - 1;
    const uint64_t shape = at(top).shape;
    for (size_t length = 1; length <= std::min(longest, gram_lengths[0] - 1); ++length)
      if (at(top - length).shape == shape && is_twice(length) && take(length)) return true;
    for (const Chain chain : {short_grams, long_grams}) {
      const size_t limit = chain == short_grams ? std::min(longest, gram_lengths[long_grams] - 1) : longest;
      size_t index = at(top).previous[chain];
      for (int tried = 0; tried < most_candidates && index >= first_ && top - index <= limit; ++tried) {
        const size_t length = top - index;
        if (length >= gram_lengths[chain] && is_twice(length) && take(length)) return true;
        index = at(index).previous[chain];
      }
    }
    return false;
  }

 private:
  // Short rounds are all tried. A longer one is looked for at the nearest places where the last gram was seen.
  enum Chain : uint8_t { short_grams, long_grams, due, chain_count };
  static constexpr std::array<size_t, 2> gram_lengths{16, 512};
  static constexpr int most_candidates = 32;
  static constexpr size_t none = 0;

  struct Entry {
    uint64_t shape, hash_before;  // the hash rolls over the shapes
    size_t round;
    std::array<size_t, chain_count> previous;  // the next lower index with the same bucket
    std::array<uint32_t, chain_count> keys;
  };

  const Entry& at(size_t index) const { return entries_[index & mask_]; }
  bool is_twice(size_t length) const {
    const size_t second = end_ - length, start = second - length;
    return at(start).shape == at(second).shape && hash_of(start, length) == hash_of(second, length);
  }
  bool is_linked(const Entry& entry, size_t chain) const { return chain != due || entry.round != 0; }
  void link(size_t index);
  void grow();

  std::vector<Entry> entries_;  // a ring
  std::array<std::vector<size_t>, chain_count> heads_;
  std::vector<uint64_t> powers_;
  size_t mask_ = 0, first_ = none + 1, end_ = first_;
  uint64_t hash_ = 0;
};

}  // namespace cudump
