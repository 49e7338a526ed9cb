// Most of a struct is as it was in the last launch of its kind, so its digest is brought up to date from that one's.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <string_view>
#include <utility>
#include <vector>

#include "base/numbers.h"

namespace cudump {

struct WordDigest {
  // What is to be done for the same word, in the same place and circumstances.
  enum class Next : uint8_t { nothing, revisit, digest };

  uint64_t hash;
  Next next;
};

// Of the structs of one kind of launch.
class StructDigests {
 public:
  void start_launch() { next_piece_ = 0; }

  // For each struct in turn: the sum of the hashes of its whole words. In their order, `digest(word, offset)` is called
  // for those that are not as last time, and for the others whichever of the two functions it asked for then.
  template <class Digest, class Revisit>
  [[gnu::flatten]] uint64_t sum(std::string_view words, uint64_t circumstances, const Digest& digest,
                                const Revisit& revisit) {
    uint64_t total = 0;
    for (size_t start = 0; start < words.size(); start += Piece::most_bytes) {
      const std::string_view bytes = words.substr(start, Piece::most_bytes);
      Piece& piece = next_piece(mix(circumstances + start, bytes.size()), bytes.size() / word_size);
      const uint32_t to_digest = piece.changes_in(bytes) | std::exchange(piece.to_digest, 0);
      const uint32_t due = to_digest | piece.to_revisit;
      piece.to_revisit &= ~to_digest;
      for (uint32_t rest = due; rest != 0; rest &= rest - 1) {
        const size_t index = std::countr_zero(rest), offset = start + index * word_size;
        const auto word = load<uint64_t>(&words[offset]);
        if ((to_digest >> index & 1) != 0)
          piece.set(index, word, digest(word, offset));
        else
          revisit(word, offset);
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
    uint32_t to_digest, to_revisit;  // a bit for each word
    std::array<uint64_t, most_words> words, hashes;

    // Which ones change is more than a branch could foresee.
    uint32_t changes_in(std::string_view bytes) const {
      if (std::memcmp(bytes.data(), words.data(), bytes.size()) == 0) return 0;
      uint32_t changed = 0;
#pragma GCC unroll 8
      for (size_t index = bytes.size() / word_size; index != 0; --index)
        changed = 2 * changed + (words[index - 1] != load<uint64_t>(&bytes[(index - 1) * word_size]));
      return changed;
    }
    void set(size_t index, uint64_t word, WordDigest digest) {
      words[index] = word;
      sum += digest.hash - std::exchange(hashes[index], digest.hash);
      if (digest.next == WordDigest::Next::digest) to_digest |= 1U << index;
      if (digest.next == WordDigest::Next::revisit) to_revisit |= 1U << index;
    }
  };

  Piece& next_piece(uint64_t stamp, size_t words) {
    if (next_piece_ == pieces_.size()) [[unlikely]]
      add_piece();
    Piece& piece = pieces_[next_piece_];
    ++next_piece_;
    if (piece.stamp == (stamp | 1)) return piece;
    piece.stamp = stamp | 1;
    piece.sum = piece.to_revisit = 0;
    piece.to_digest = UINT32_MAX >> (Piece::most_words - words);
    std::fill_n(piece.hashes.begin(), words, 0);
    return piece;
  }
  [[gnu::noinline]] void add_piece() { pieces_.emplace_back(); }

  std::vector<Piece> pieces_;
  size_t next_piece_ = 0;
};

}  // namespace cudump
