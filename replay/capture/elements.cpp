#include "replay/capture/elements.h"

#include <array>
#include <cmath>

#include "trace/format/value.h"

namespace cudump::replay {
namespace {

template <class Number>
double read_as(const char* bytes) {
  return load<Number>(bytes);
}

double read_half(const char* bytes) {
  const auto bits = load<uint16_t>(bytes);
  const int exponent = bits >> 10 & 31, fraction = bits & 1023;
  double magnitude = std::ldexp(exponent == 0 ? fraction : fraction + 1024, std::max(exponent, 1) - 25);
  if (exponent == 31) magnitude = fraction == 0 ? INFINITY : NAN;
  return bits >> 15 != 0 ? -magnitude : magnitude;
}

double read_brain_float(const char* bytes) { return std::bit_cast<float>(uint32_t{load<uint16_t>(bytes)} << 16); }

constexpr std::array types{
    ElementType{"", 1, read_as<uint8_t>, 3, "|u1"},    ElementType{"f32", 4, read_as<float>, 9, "<f4"},
    ElementType{"f16", 2, read_half, 5, "<f2"},        ElementType{"bf16", 2, read_brain_float, 4, "<f4"},
    ElementType{"f64", 8, read_as<double>, 17, "<f8"}, ElementType{"i32", 4, read_as<int32_t>, 10, "<i4"},
};

}  // namespace

Result<const ElementType*> ElementType::named(std::string_view name) {
  for (const ElementType& type : types)
    if (type.name == name) return &type;
  return fail("--as takes f32, f16, bf16, f64 or i32, not \"{}\"", name);
}

const ElementType& ElementType::byte() { return types.front(); }

}  // namespace cudump::replay
