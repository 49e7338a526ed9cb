#include "formatters/user/layout.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "formatters/user/argument_key.h"

namespace cudump {
namespace {

using Half = ParameterType::Half;

constexpr auto named_types = std::to_array<std::pair<std::string_view, ParameterType>>({
    {"i8", {Kind::signed_int, 1}},
    {"i16", {Kind::signed_int, 2}},
    {"i32", {Kind::signed_int, 4}},
    {"i64", {Kind::signed_int, 8}},
    {"u8", {Kind::unsigned_int, 1}},
    {"u16", {Kind::unsigned_int, 2}},
    {"u32", {Kind::unsigned_int, 4}},
    {"u64", {Kind::unsigned_int, 8}},
    {"f32", {Kind::float32, 4}},
    {"f64", {Kind::float64, 8}},
    {"f16", {Kind::float32, 2, Half::ieee}},
    {"bf16", {Kind::float32, 2, Half::brain}},
    {"bool", {Kind::boolean, 1}},
    {"pointer", {Kind::device_pointer, 8}},
    {"hex8", {Kind::hex, 1}},
    {"hex16", {Kind::hex, 2}},
    {"hex32", {Kind::hex, 4}},
    {"hex64", {Kind::hex, 8}},
    {"hex", {Kind::hex, 0}},  // as wide as the parameter
});

float widen(uint16_t bits, Half half) {
  if (half == Half::brain) return std::bit_cast<float>(uint32_t{bits} << 16);
  const int exponent = bits >> 10 & 0x1f, fraction = bits & 0x3ff;
  float size = std::ldexp(static_cast<float>(exponent == 0 ? fraction : fraction + 0x400), std::max(exponent, 1) - 25);
  if (exponent == 0x1f) size = fraction == 0 ? INFINITY : NAN;
  return bits >> 15 != 0 ? -size : size;
}

// The position of the last `wanted` that is outside all brackets.
size_t last_outside_brackets(std::string_view text, char wanted) {
  int depth = 0;
  for (size_t at = text.size(); at-- > 0;) {
    if (text[at] == ')' || text[at] == '>') ++depth;
    if (text[at] == '(' || text[at] == '<') --depth;
    if (depth == 0 && text[at] == wanted) return at;
  }
  return std::string_view::npos;
}

}  // namespace

Result<ParameterType> ParameterType::parse(std::string_view text) {
  const size_t bracket = text.ends_with(']') ? text.find('[') : std::string_view::npos;
  const std::string_view name = text.substr(0, bracket);
  std::vector<std::string_view> names;
  for (auto [known, type] : named_types) {
    names.push_back(known);
    if (known != name) continue;
    if (bracket == std::string_view::npos) return type;
    if (type.width == 0) return fail("an array needs a width, such as hex32");
    type.count = parse_number(text.substr(bracket + 1, text.size() - bracket - 2)).value_or(0);
    if (type.count == 0 || type.count > max_parameter_size / type.width)
      return fail("an array of {} has 1 to {} items", name, max_parameter_size / type.width);
    return type;
  }
  return fail("{} (types are i8 to i64, u8 to u64, f16, bf16, f32, f64, bool, pointer and hex)",
              unknown_name("type", name, names));
}

void ParameterType::write(Encoder& out, std::string_view bytes) const {
  const auto write_one = [&](std::string_view one) {
    if (half == Half::no) return write_parameter(out, kind, one);
    out.float32(widen(load<uint16_t>(one.data()), half));
  };
  if (count == 0) return write_one(bytes);
  const auto list = out.open(Kind::list);
  for (size_t index = 0; index < count; ++index) write_one(bytes.substr(index * width, width));
  out.close(list);
}

Result<> Layout::add_field(const std::string& name, ParameterType type, std::optional<size_t> offset) {
  if (type.width == 0) return fail("a field needs a width, such as hex32");
  if (std::ranges::count(fields, name, &Field::name) != 0)
    return fail("there are two fields named \"{}\"", printable(name));
  const size_t end = fields.empty() ? 0 : fields.back().offset + fields.back().type.size();
  const size_t start = offset.value_or((end + type.width - 1) / type.width * type.width);
  if (start > max_parameter_size - type.size()) return fail("a parameter has at most {} bytes", max_parameter_size);
  fields.push_back({name, type, start});
  return {};
}

Result<> Layout::write(Encoder& out, std::string_view bytes) const {
  if (fields.empty()) {
    if (whole.width != 0 && whole.size() != bytes.size())
      return fail("its size is {}, and that of the type is {}", bytes.size(), whole.size());
    whole.write(out, bytes);
    return {};
  }
  for (const auto& [name, type, offset] : fields) {
    if (offset + type.size() > bytes.size())
      return fail("its size is {}, and the field {} ends at {}", bytes.size(), printable(name), offset + type.size());
  }
  const auto map = out.open(Kind::map);
  for (const auto& [name, type, offset] : fields) type.write(out.key(name), bytes.substr(offset, type.size()));
  out.close(map);
  return {};
}

bool kernel_matches(const std::string& glob, const Kernel& kernel) {
  const std::string& signature = kernel.signature;
  const std::string head = signature.substr(0, last_outside_brackets(signature, '('));
  const size_t start = last_outside_brackets(head, ' ') + 1;
  // A pasted signature may have brackets, which a glob reads as a set.
  const auto matches = [&](const std::string& name) { return name == glob || glob_matches(glob, name); };
  return std::ranges::any_of(std::array{kernel.name, signature, signature.substr(start), head, head.substr(start)},
                             matches);
}

}  // namespace cudump
