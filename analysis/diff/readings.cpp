#include "analysis/diff/readings.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "analysis/calls/short_numbers.h"

namespace cudump::diff {
namespace {

constexpr int32_t largest_likely_integer = 1 << 27;  // as a float, the next ones are below 1e-33

bool is_likely_integer(uint32_t word) {
  const auto number = static_cast<int32_t>(word);
  return number >= -largest_likely_integer / 32 && number <= largest_likely_integer;
}

template <class Number>
bool is_likely(Number number) {
  return number == 0 || is_ordinary(number);
}

template <class Number>
NumberPair as_floats(Number before, Number after) {
  return {{fmt::format("{}", before), fmt::format("{}", after)}, is_short(before) && is_short(after)};
}

size_t length_of(const NumberPair& numbers) { return numbers.texts[0].size() + numbers.texts[1].size(); }

}  // namespace

NumberPair read_word(WordPair word) {
  const auto [before, after] = std::bit_cast<std::array<float, 2>>(word);
  if (std::ranges::all_of(word, is_likely_integer))
    return {{std::to_string(static_cast<int32_t>(word[0])), std::to_string(static_cast<int32_t>(word[1]))}};
  if (is_likely(before) && is_likely(after)) return as_floats(before, after);
  return {{fmt::format("{:#x}", word[0]), fmt::format("{:#x}", word[1])}};
}

std::optional<NumberPair> read_double(WordPair lower, WordPair upper) {
  const auto on_side = [&](size_t side) { return std::bit_cast<double>(uint64_t{upper[side]} << 32 | lower[side]); };
  if (!is_likely(on_side(0)) || !is_likely(on_side(1)) || upper == WordPair{}) return std::nullopt;
  const NumberPair whole = as_floats(on_side(0), on_side(1)), low = read_word(lower), high = read_word(upper);
  const bool has_short_change = (low.is_short && lower[0] != lower[1]) || (high.is_short && upper[0] != upper[1]);
  // 0.5 as a double is a zero and 1.75 as floats.
  if (whole.is_short)
    return has_short_change && length_of(high) <= length_of(whole) ? std::nullopt : std::optional(whole);
  const bool is_lower_senseless = low.texts[0].starts_with("0x");
  return is_lower_senseless && !has_short_change && upper[0] != upper[1] ? std::optional(whole) : std::nullopt;
}

}  // namespace cudump::diff
