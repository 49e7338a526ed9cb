#include "formatters/user/layout.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/text.h"

namespace cudump {
namespace {

using Half = Layout::Half;

struct NumberType {
  std::string_view name;
  Kind kind;
  size_t size;
  Half half = Half::no;
};

constexpr auto number_types = std::to_array<NumberType>({
    {"i8", Kind::signed_int, 1},
    {"i16", Kind::signed_int, 2},
    {"i32", Kind::signed_int, 4},
    {"i64", Kind::signed_int, 8},
    {"u8", Kind::unsigned_int, 1},
    {"u16", Kind::unsigned_int, 2},
    {"u32", Kind::unsigned_int, 4},
    {"u64", Kind::unsigned_int, 8},
    {"f32", Kind::float32, 4},
    {"f64", Kind::float64, 8},
    {"f16", Kind::float32, 2, Half::ieee},
    {"bf16", Kind::float32, 2, Half::brain},
    {"bool", Kind::boolean, 1},
    {"pointer", Kind::device_pointer, 8},
    {"hex8", Kind::hex, 1},
    {"hex16", Kind::hex, 2},
    {"hex32", Kind::hex, 4},
    {"hex64", Kind::hex, 8},
    {"hex", Kind::hex, 0},
});

float widen(uint16_t bits, Half half) {
  if (half == Half::brain) return std::bit_cast<float>(uint32_t{bits} << 16);
  const int exponent = bits >> 10 & 0x1f, fraction = bits & 0x3ff;
  float size = std::ldexp(static_cast<float>(exponent == 0 ? fraction : fraction + 0x400), std::max(exponent, 1) - 25);
  if (exponent == 0x1f) size = fraction == 0 ? INFINITY : NAN;
  return bits >> 15 != 0 ? -size : size;
}

uint64_t lowest_bits(uint64_t number, size_t count) { return number & ~uint64_t{0} >> (64 - count); }

Result<LayoutPtr> within_limits(Layout layout) {
  if (layout.size == 0 || layout.size > largest_parameter_block)
    return fail("a parameter has at least 1 and at most {} bytes", largest_parameter_block);
  if (layout.depth > Layout::deepest) return fail("structs and arrays nest at most {} deep", Layout::deepest);
  if (layout.values > Layout::most_values) return fail("a type holds at most {} values", Layout::most_values);
  return std::make_shared<const Layout>(std::move(layout));
}

Result<> check_name(const std::string& name) {
  if (name.size() > Layout::longest_name) return fail("a name has at most {} bytes", Layout::longest_name);
  return {};
}

Result<> check_field(const Layout::Field& field) {
  if (field.type->size == 0) return fail("a field needs a width, such as hex32");
  if (field.offset > largest_parameter_block) return fail("a parameter has at most {} bytes", largest_parameter_block);
  const bool may_have_bits = field.type->is_integer() || field.type->kind == Kind::boolean;
  if (field.bits != 0 && (!may_have_bits || field.first_bit >= 8 || field.bits > 64 - field.first_bit))
    return fail("a bit-field is an integer within 8 bytes");
  return check_name(field.name);
}

void write_field(Encoder& out, const Layout::Field& field, std::string_view all) {
  const std::string_view bytes = all.substr(field.offset, field.size());
  if (field.bits == 0) return field.type->write(out, bytes);
  uint64_t number = lowest_bits(load_number(bytes.data(), bytes.size()) >> field.first_bit, field.bits);
  const uint64_t sign = field.type->kind == Kind::signed_int ? uint64_t{1} << (field.bits - 1) : 0;
  number = (number ^ sign) - sign;
  field.type->write(out, {reinterpret_cast<const char*>(&number), field.type->size});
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

std::vector<std::string_view> Layout::number_names() {
  std::vector<std::string_view> names;
  names.reserve(number_types.size());
  for (const NumberType& type : number_types) names.push_back(type.name);
  return names;
}

LayoutPtr Layout::number(std::string_view name) {
  for (const NumberType& type : number_types) {
    if (type.name != name) continue;
    const size_t alignment = std::max<size_t>(type.size, 1);
    return std::make_shared<const Layout>(Layout{
        .kind = type.kind, .size = type.size, .alignment = alignment, .number_name = type.name, .half = type.half});
  }
  return nullptr;
}

Result<LayoutPtr> Layout::bytes(size_t size) { return within_limits({.size = size}); }

Result<LayoutPtr> Layout::enumeration(const LayoutPtr& integer, std::vector<Enumerator> enumerators) {
  if (!integer->is_integer()) return fail("an enum's type is one of i8 to i64 and u8 to u64");
  for (Enumerator& enumerator : enumerators) {
    CUDUMP_TRY(check_name(enumerator.name));
    const size_t bits = 8 * integer->size;
    const uint64_t kept = lowest_bits(enumerator.value, bits);
    const bool is_negative = lowest_bits(~enumerator.value, bits) == ~enumerator.value;
    if (kept != enumerator.value && !is_negative)
      return fail("{} is {}, which does not fit in {} bits", printable(enumerator.name),
                  static_cast<int64_t>(enumerator.value), bits);
    enumerator.value = kept;
  }
  Layout layout = *integer;
  layout.enumerators = std::move(enumerators);
  return within_limits(std::move(layout));
}

Result<LayoutPtr> Layout::array(const LayoutPtr& item, size_t count) {
  if (item->size == 0) return fail("an array needs a width, such as hex32");
  const size_t most = largest_parameter_block / item->size;
  if (count == 0 || count > most) return fail("an array of this type has 1 to {} items", most);
  return within_limits({.kind = Kind::list,
                        .size = count * item->size,
                        .alignment = item->alignment,
                        .depth = item->depth + 1,
                        .values = count * item->values + 1,
                        .item = item});
}

Result<LayoutPtr> Layout::structure(std::vector<Field> fields, std::optional<size_t> size,
                                    std::optional<size_t> alignment) {
  Layout layout{.kind = Kind::map, .depth = 1, .fields = std::move(fields)};
  std::set<std::string_view> names;
  size_t end = 0;
  for (const Field& field : layout.fields) {
    CUDUMP_TRY(check_field(field));
    if (!names.insert(field.name).second) return fail("there are two fields named \"{}\"", printable(field.name));
    end = std::max(end, field.end());
    layout.alignment = std::max(layout.alignment, field.type->alignment);
    layout.depth = std::max(layout.depth, field.type->depth + 1);
    layout.values += field.type->values;
  }
  layout.alignment = alignment.value_or(layout.alignment);
  // The largest parameter is no multiple of 8, and a struct that ends in it is not refused for its padding.
  const size_t padded = std::min(layout.aligned(end), std::max(end, largest_parameter_block));
  layout.size = size.value_or(padded);
  if (layout.size < end) return fail("its size is {}, and its fields end at {}", layout.size, end);
  return within_limits(std::move(layout));
}

bool Layout::fits(size_t parameter_size) const {
  if (kind != Kind::map) return size == 0 || size == parameter_size;
  return std::ranges::all_of(fields, [&](const Field& field) { return field.end() <= parameter_size; });
}

void Layout::write(Encoder& out, std::string_view bytes) const {
  if (has_values(kind)) {
    const auto container = out.open(kind);
    for (const Field& field : fields) write_field(out.key(field.name), field, bytes);
    for (size_t at = 0; item && at < size; at += item->size) item->write(out, bytes.substr(at, item->size));
    return out.close(container);
  }
  if (half != Half::no) return out.float32(widen(load<uint16_t>(bytes.data()), half));
  for (const Enumerator& enumerator : enumerators)
    if (enumerator.value == load_number(bytes.data(), bytes.size())) return out.text(enumerator.name);
  write_parameter(out, kind, bytes);
}

size_t count_values(const KernelLayouts& layouts) {
  size_t count = 0;
  for (const LayoutPtr& layout : layouts) count += layout ? layout->values : 0;
  return count;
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
