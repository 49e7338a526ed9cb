#include "analysis/calls/short_numbers.h"

#include <doctest/doctest.h>
#include <fmt/core.h>

#include <bit>
#include <random>
#include <string>

namespace cudump {
namespace {

TEST_CASE("every number of four digits is short") {
  size_t missed = 0;
  for (int exponent = -15; exponent <= 5; ++exponent) {
    for (int digits = 1000; digits <= 9999; digits += 7) {
      const std::string text = fmt::format("-{}e{}", digits, exponent);
      const float single = std::stof(text);
      missed += !is_short(single) || !is_short(std::stod(text));
      missed += !may_hold_short_number(std::bit_cast<uint32_t>(single));
      missed += !may_hold_short_number(std::bit_cast<uint64_t>(std::stod(text)));
    }
  }
  CHECK(missed == 0);
}

TEST_CASE("a float is short only if four digits give it") {
  std::mt19937 random(1);
  size_t wrong = 0;
  for (int round = 0; round < 200'000; ++round) {
    const auto number = std::bit_cast<float>(static_cast<uint32_t>(random()));
    const bool is_exact = is_ordinary(number) && std::stof(fmt::format("{:.4g}", number)) == number;
    wrong += is_short(number) != is_exact;
  }
  CHECK(wrong == 0);
  for (const float number : {0.0F, 1e-13F, 2e9F, 1.2345F, std::bit_cast<float>(0x47c89970)}) CHECK(!is_short(number));
}

TEST_CASE("what is left of a heap address is no short number") {
  for (const uint32_t bits : {0x456d0000, 0x45560000}) CHECK(!is_short(std::bit_cast<float>(bits)));
  for (const float number : {0.5F, 0.375F, 100.F, 768.F, 1000.F, 4096.F, 99.F}) CHECK(is_short(number));
}

TEST_CASE("floats that move with the heap are addresses, and others are numbers") {
  const auto bits_of = [](float number) { return std::bit_cast<uint32_t>(number); };
  const uint64_t heap = bits_of(100.F) - 0x12'3450;
  const uint64_t other_heap = bits_of(768.F) - 0x12'0010;
  CHECK(have_moved_with_heap({bits_of(100.F), heap}, {bits_of(768.F), other_heap}));
  CHECK(!have_moved_with_heap({bits_of(100.F), heap}, {bits_of(768.F), heap}));
  CHECK(!have_moved_with_heap({bits_of(100.F), 0x5555'5555'0000}, {bits_of(768.F), 0x5555'5855'0000}));
  CHECK(!have_moved_with_heap({bits_of(0.5F), bits_of(0.5F)}, {bits_of(0.25F), bits_of(0.25F)}));
  CHECK(!have_moved_with_heap({bits_of(0.75F), bits_of(0.75F)}, {bits_of(5.F), bits_of(5.F)}));
  CHECK(have_moved_with_heap({bits_of(9.F), bits_of(9.F)}, {bits_of(5.F), bits_of(5.F)}));
}

}  // namespace
}  // namespace cudump
