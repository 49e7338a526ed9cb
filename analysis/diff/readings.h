// Opaque bytes as a person would guess them.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

namespace cudump::diff {

// Four bytes in A and in B.
using WordPair = std::array<uint32_t, 2>;

struct NumberPair {
  std::array<std::string, 2> texts;
  bool is_short = false;
};

NumberPair read_word(WordPair word);
// Nothing if the eight bytes are more likely two words.
std::optional<NumberPair> read_double(WordPair lower, WordPair upper);

}  // namespace cudump::diff
