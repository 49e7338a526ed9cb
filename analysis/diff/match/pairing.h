// Pairs processes, or threads, by what they do.
#pragma once

#include <array>
#include <vector>

#include "analysis/diff/match/align.h"

namespace cudump::diff {

struct Profile {
  uint64_t sequence = 0;  // a hash of all its calls in order
  uint64_t calls = 0;
  std::array<uint32_t, 64> functions{};  // counts, by hash
  std::array<uint32_t, 192> keys{};

  void add(Key key);
};

constexpr size_t unpaired = SIZE_MAX;

struct Pair {
  size_t a, b;     // either may be unpaired
  bool ambiguous;  // another on the same side does exactly the same
};

// Everything on both sides is in one pair. As many as can be are paired, the most alike first.
std::vector<Pair> pair_by_likeness(const std::vector<Profile>& a, const std::vector<Profile>& b);

}  // namespace cudump::diff
