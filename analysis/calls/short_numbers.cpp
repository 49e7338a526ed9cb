#include "analysis/calls/short_numbers.h"

#include <array>
#include <bit>
#include <cmath>

namespace cudump {
namespace {

constexpr double smallest_short = 0.999e-12, largest_short = 1e9;

// A double holds each of them exactly, so a product or a quotient with one is rounded as a parser would round it.
constexpr std::array powers_of_ten{1e0, 1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,
                                   1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17};

double times_ten_to(double number, int power) {
  return power >= 0 ? number * powers_of_ten[power] : number / powers_of_ten[-power];
}

double rounded_to(int digits, double size) {
  constexpr int exponent_bias = 1023, mantissa_bits = 52;
  constexpr double log10_of_2 = 0.30103;
  const int exponent = static_cast<int>(std::bit_cast<uint64_t>(size) >> mantissa_bits) - exponent_bias;
  int power = digits - static_cast<int>(exponent * log10_of_2);
  while (times_ten_to(size, power) >= powers_of_ten[digits]) --power;
  return times_ten_to(std::rint(times_ten_to(size, power)), -power);
}

constexpr uint32_t lower_half = 0xffff;

// An address of a low heap whose last two bytes were overwritten often reads as a number such as 3792.
bool may_be_rest_of_address(float number) {
  constexpr uint32_t fine_bits = 0x7'0000;
  const auto bits = std::bit_cast<uint32_t>(number);
  return number > 0 && (bits & lower_half) == 0 && (bits & fine_bits) != 0 && rounded_to(2, number) != number;
}

}  // namespace

bool is_ordinary(double number) { return std::abs(number) >= smallest_short && std::abs(number) <= largest_short; }

bool is_short(float number) {
  return is_ordinary(number) && static_cast<float>(rounded_to(4, std::abs(number))) == std::abs(number) &&
         !may_be_rest_of_address(number);
}

bool is_short(double number) { return is_ordinary(number) && rounded_to(4, std::abs(number)) == std::abs(number); }

bool have_moved_with_heap(NearHeap one, NearHeap other) {
  constexpr int64_t most_drift = 8 << 20, largest_heap = 512 << 20;
  constexpr uint32_t below_quarters = 0x1f'ffff;
  const uint64_t either = one.bits | other.bits;
  if (either > UINT32_MAX || (either & lower_half) != 0) return false;
  // People write 0.25, 0.75 and 3 far more often than a heap leaves two such numbers.
  if ((either & below_quarters) == 0) return false;
  const auto offset = static_cast<int64_t>(one.bits - one.heap);
  const auto drift = static_cast<int64_t>(other.bits - other.heap - (one.bits - one.heap));
  return offset > -most_drift && offset < largest_heap && drift > -most_drift && drift < most_drift;
}

[[gnu::noinline]] ShortReadings ShortReadings::of(uint64_t word) {
  const auto [low, high] = std::bit_cast<std::array<float, 2>>(word);
  return {is_short(low), is_short(std::bit_cast<double>(word)), is_short(high)};
}

void ShortReadings::list(uint64_t word, uint64_t position, std::vector<ShortNumber>& found) const {
  const auto [low, high] = std::bit_cast<std::array<uint32_t, 2>>(word);
  if (low_float) found.push_back({position, low});
  if (whole_double) found.push_back({position, word});
  if (high_float) found.push_back({position + sizeof low, high});
}

}  // namespace cudump
