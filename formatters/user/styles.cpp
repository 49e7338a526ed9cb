#include "formatters/render/value_text.h"
#include "formatters/user/rules.h"

namespace cudump {
namespace {

using WriteInteger = std::function<void(Encoder&, const Value&)>;

void write_integers(Encoder& out, const Value& value, const WriteInteger& write) {
  switch (value.kind) {
    case Kind::unsigned_int:
    case Kind::signed_int:
    case Kind::hex:
    case Kind::word:
    case Kind::enumeration:
    case Kind::flags: return write(out, value);
    case Kind::list:
    case Kind::in_out:
    case Kind::varying: {
      const auto container = out.open(value.kind);
      for_each_child(value, [&](const Value& child) { write_integers(out, child, write); });
      return out.close(container);
    }
    default: return write_value(out, value);
  }
}

Style integer_style(WriteInteger write) {
  return [write = std::move(write)](Encoder& out, const Call&, const Value& value) -> Result<> {
    write_integers(out, value, write);
    return {};
  };
}

// Decimals mark a size that was rounded.
std::string exact_size_text(uint64_t bytes) {
  constexpr std::array units = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  const size_t power = (std::bit_width(bytes | 1) - 1) / 10;
  const uint64_t unit = uint64_t{1} << 10 * power;
  if (bytes % unit == 0) return fmt::format("{} {}", bytes / unit, units[power]);
  return fmt::format("{:.2f} {}", static_cast<double>(bytes) / static_cast<double>(unit), units[power]);
}

}  // namespace

Style hex_style() {
  return integer_style([](Encoder& out, const Value& value) { out.scalar(Kind::hex, value.bits); });
}

Style size_style() {
  return integer_style([](Encoder& out, const Value& value) {
    if (value.kind == Kind::signed_int && value.as_signed() < 0) return write_value(out, value);
    out.text(exact_size_text(value.bits));
  });
}

Style named_style(Kind kind, Type names) {
  // The renderer spells the names, from a schema that holds just this type.
  const auto owner = std::make_shared<Process>();
  owner->schema = std::make_shared<const Schema>(Schema{.types = {std::move(names)}});
  return integer_style(
      [kind, owner](Encoder& out, const Value& value) { out.text(ValueText(*owner)({kind, 0, value.bits})); });
}

}  // namespace cudump
