#include "trace/data/capture.h"

#include <doctest/doctest.h>

#include <cmath>

#include "base/text.h"
#include "replay/capture/compare.h"

namespace cudump {
namespace {

bool chooses(std::string_view text, const Kernel& kernel) {
  return kernel.matches(LaunchChoice::parse(text).value().front().glob);
}

template <class Number>
replay::Comparison compare(const char* type, Number recorded, Number replayed,
                           std::optional<replay::Tolerance> tolerance) {
  const auto bytes = [](const Number& number) {
    return std::string_view(reinterpret_cast<const char*>(&number), sizeof number);
  };
  return replay::Comparison::of(bytes(recorded), bytes(replayed), *replay::ElementType::named(type).value(), tolerance);
}

TEST_CASE("a kernel is chosen by its symbol, its signature, or its name") {
  const Kernel kernel{"_Z1fIiEvPFvvE", "ns::f<{lambda(int)#1}, 2>(void (*)(), int)"};
  CHECK(chooses("_Z1f*", kernel));
  CHECK(chooses("ns::f<{lambda(int)#1}, 2>", kernel));
  CHECK(chooses("*, int)#3", kernel));
  CHECK(!chooses("f", kernel));
  const std::string odd = "a*[b]#1;";
  CHECK(chooses(LaunchChoice::text_for(odd, 2), {odd, odd}));
  CHECK(LaunchChoice::parse(LaunchChoice::text_for(odd, 2)).value().front().ordinal == 2);
}

TEST_CASE("a word for the shell is printable and means itself") {
  CHECK(shell_word("a/b.py") == "a/b.py");
  CHECK(shell_word("") == "''");
  CHECK(shell_word("it's $x") == R"('it'\''s $x')");
  CHECK(shell_word("\x1b'\n") == R"($'\x1b\x27\x0a')");
}

TEST_CASE("no tolerance covers a NaN or an infinity in place of a number") {
  const replay::Tolerance any{1e300, 1e300};
  CHECK(compare("f32", 1.0F, NAN, any).failing == 1);
  CHECK(compare("f32", INFINITY, 1.0F, any).failing == 1);
  CHECK(compare("f32", NAN, -NAN, any).failing == 0);
  CHECK(compare("f32", 0.0F, -0.0F, replay::Tolerance{}).failing == 0);
  CHECK(compare("f32", 0.0F, -0.0F, std::nullopt).failing == 1);
}

TEST_CASE("half precision is read at its extremes") {
  CHECK(compare<uint16_t>("f16", 0x0001, 0x7bff, std::nullopt).first.recorded == std::ldexp(1.0, -24));
  CHECK(compare<uint16_t>("f16", 0x0001, 0x7bff, std::nullopt).first.replayed == 65504);
  CHECK(compare<uint16_t>("f16", 0xfc00, 0x7e00, std::nullopt).first.recorded == -INFINITY);
  CHECK(compare<int32_t>("i32", INT32_MIN, INT32_MAX, std::nullopt).worst.error() == UINT32_MAX);
}

}  // namespace
}  // namespace cudump
