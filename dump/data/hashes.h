// Hashes of data that two equal runs agree on, whatever their addresses and their stale bytes. Each is a sum over
// words and their places, so parts can be added in any order. See docs/replay.md.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

namespace cudump::data {

// Which 4-byte words of an allocation something has written. Those past `size` count as written, so a default one
// says that of all.
class Written {
 public:
  explicit Written(uint64_t size = 0) : bits_((size + 255) / 256) {}

  bool has(uint64_t offset) const { return offset / 256 >= bits_.size() || (bits_[offset / 256] & bit(offset)) != 0; }
  bool has_none_near(uint64_t offset) const { return offset / 256 < bits_.size() && bits_[offset / 256] == 0; }
  void add(uint64_t offset) {
    if (offset / 256 < bits_.size()) bits_[offset / 256] |= bit(offset);
  }
  // The words that lie wholly in the range.
  void add(uint64_t begin, uint64_t end);

 private:
  static uint64_t bit(uint64_t offset) { return uint64_t{1} << (offset / 4 % 64); }

  std::vector<uint64_t> bits_;
};

// For a pointer, a number that is the same in each run. Any other word as it is.
using Unpoint = std::function<uint64_t(uint64_t word)>;

// `place` is that of the first byte. A word that is not written counts as 0.
uint64_t hash_contents(std::string_view bytes, uint64_t place, const Written& written, const Unpoint& unpoint);

// What a launch has changed. A kernel may store a byte that is there already, in one run and not in the other, and it
// may store only part of a word. No one hash bears both, so there are two, and data is equal if either is.
struct Changes {
  uint64_t words = 0;    // of each changed word
  uint64_t trimmed = 0;  // the same, but at the ends of a stretch only of the bytes that changed
  uint64_t size = 0;     // of those words

  // Also adds them to `written`.
  void add(std::string_view before, std::string_view after, Written& written, const Unpoint& unpoint);
};

}  // namespace cudump::data
