// Most of a struct is as it was in the kernel's last launch, so its digest is brought up to date from that one's.
#pragma once

#include <array>
#include <bit>

#include "analysis/calls/memo.h"

namespace cudump {

class StructDigests {
 public:
  struct WordDigest {
    uint64_t hash;
    bool is_settled;  // In the same circumstances it has this hash again, and there is no more to it.
  };

  // The sum of the hashes of whole words. `digest_word(word, offset)` is called, in order, for those that differ from
  // the last time at this place, or were not settled then.
  template <class DigestWord>
  [[gnu::flatten]] uint64_t sum(std::string_view words, uint64_t place, uint64_t circumstances,
                                const DigestWord& digest_word) {
    uint64_t total = 0;
    for (size_t start = 0; start < words.size(); start += Piece::most_bytes) {
      const std::string_view bytes = words.substr(start, Piece::most_bytes);
      const uint64_t key = mix(place + start, bytes.size());
      Piece& piece = pieces_.place(key);
      if (piece.stamp != mix(key, circumstances)) piece.restart(mix(key, circumstances), bytes.size() / word_size);
      for (uint32_t due = piece.changes_in(bytes) | std::exchange(piece.unsettled, 0); due != 0; due &= due - 1) {
        const size_t index = std::countr_zero(due), offset = start + index * word_size;
        const auto word = load<uint64_t>(&words[offset]);
        piece.set(index, word, digest_word(word, offset));
      }
      total += piece.sum;
    }
    return total;
  }

 private:
  static constexpr size_t word_size = sizeof(uint64_t);

  struct Piece {
    static constexpr size_t most_words = 32, most_bytes = most_words * word_size;

    uint64_t stamp, sum;
    uint32_t unsettled;  // a bit for each word
    std::array<uint64_t, most_words> words, hashes;

    void restart(uint64_t new_stamp, size_t count) {
      stamp = new_stamp;
      sum = 0;
      unsettled = UINT32_MAX >> (most_words - count);
      std::fill_n(hashes.begin(), count, 0);
    }
    // A bit for each word. Which ones change is more than a branch could foresee.
    uint32_t changes_in(std::string_view bytes) const {
      if (bytes.size() == most_bytes && std::memcmp(bytes.data(), words.data(), most_bytes) == 0) return 0;
      uint32_t changed = 0;
#pragma GCC unroll 8
      for (size_t index = bytes.size() / word_size; index != 0; --index)
        changed = 2 * changed + (words[index - 1] != load<uint64_t>(&bytes[(index - 1) * word_size]));
      return changed;
    }
    void set(size_t index, uint64_t word, WordDigest digest) {
      words[index] = word;
      sum += digest.hash - std::exchange(hashes[index], digest.hash);
      unsettled |= uint32_t{!digest.is_settled} << index;
    }
  };

  Memo<Piece> pieces_;
};

}  // namespace cudump
