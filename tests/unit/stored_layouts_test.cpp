#include "debug_info/stored_layouts.h"

#include "lines.h"

namespace cudump::test {
namespace {

// Why a definition is refused whose one struct has a field [type, offset, first bit, bits]. Type 1 is u32.
std::string refusal(std::array<uint64_t, 4> field, std::string_view number = "u32") {
  const std::string definition = encode([&](Encoder& out) {
    const auto map = out.open(Kind::map);
    const auto types = out.key("types").open(Kind::list);
    const auto integer = out.open(Kind::map);
    out.key("number").text(number);
    out.close(integer);
    const auto structure = out.open(Kind::map);
    out.key("size").unsigned_int(8);
    const auto fields = out.key("fields").open(Kind::map);
    const auto parts = out.key("a").open(Kind::list);
    for (const uint64_t part : field) out.unsigned_int(part);
    for (const Encoder::Open container : {parts, fields, structure, types, map}) out.close(container);
  });
  const Result<KernelLayouts> layouts = read_layouts(decode(definition));
  return layouts ? "" : layouts.error();
}

TEST_CASE("a stored layout cannot reach outside its parameter or hold itself") {
  CHECK(refusal({1, 4, 0, 0}).empty());
  CHECK(refusal({1, 5, 0, 0}) == "its size is 8, and its fields end at 9");
  CHECK(refusal({1, UINT64_MAX, 0, 0}) == "a parameter has at most 32764 bytes");
  CHECK(refusal({1, 0, 1, 64}) == "a bit-field is an integer within 8 bytes");
  CHECK(refusal({2, 0, 0, 0}) == "a type is used before it is defined");
  CHECK(refusal({0, 0, 0, 0}) == "a type is used before it is defined");
  CHECK(refusal({1, 0, 0, 0}, "hex") == "there is no type \"hex\"");
}

}  // namespace
}  // namespace cudump::test
