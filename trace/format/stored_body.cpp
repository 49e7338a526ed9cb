#include "trace/format/stored_body.h"

#include <algorithm>
#include <bit>

#include "base/numbers.h"

namespace cudump {
namespace {

// Eight masks are taken at a time, since most of their bits are clear.
constexpr size_t masks_at_once = sizeof(uint64_t);

[[gnu::always_inline]] inline uint64_t masks_from(std::string_view masks, size_t first) {
  const size_t left = masks.size() - first;
  if (left >= masks_at_once) return load<uint64_t>(&masks[first]);
  if (first == 0) return load_number(&masks[first], left);
  return load<uint64_t>(&masks[masks.size() - masks_at_once]) >> 8 * (masks_at_once - left);
}

}  // namespace

std::optional<size_t> StoredBody::size_of_changes() const {
  if (masks.empty()) return 0;
  size_t words = 0;
  for (size_t first = 0; first < masks.size(); first += masks_at_once)
    if (const uint64_t bits = masks_from(masks, first)) words += std::popcount(bits);
  const size_t last_word = (size - 1) / word;
  const unsigned from_last_word = static_cast<uint8_t>(masks.back()) >> last_word % 8;
  if (from_last_word > 1) return std::nullopt;
  const size_t shortfall = (last_word + 1) * word - size;
  return words * word - from_last_word * shortfall;
}

void StoredBody::apply_changes(std::span<char> copy) const {
  const char* change = bytes.data();
  const size_t whole_words = copy.size() / word;
  for (size_t first = 0; first * bytes_in_mask < copy.size(); first += masks_at_once) {
    char* const words = &copy[first * bytes_in_mask];
    const uint64_t changed = masks_from(masks, first), count = whole_words - 8 * first;
    const uint64_t among_whole = count < 64 ? changed & ((uint64_t{1} << count) - 1) : changed;
    for (uint64_t rest = among_whole; rest != 0; rest &= rest - 1) {
      std::memcpy(words + word * static_cast<unsigned>(std::countr_zero(rest)), change, word);
      change += word;
    }
    if (count < 64 && (changed >> count & 1) != 0) std::memcpy(words + word * count, change, copy.size() % word);
  }
}

}  // namespace cudump
