#include <doctest/doctest.h>

#include "replay/reduce/source_names.h"

namespace cudump::replay {

TEST_CASE("text from a trace cannot leave a string or a comment of a generated program") {
  using namespace std::string_view_literals;
  CHECK(string_literal("a\"); system(\"x\\\n\0001\xff"sv) == R"x("a\042); system(\042x\134\012\0001\377")x");
  CHECK(string_literal("?"
                       "?/") == R"("\077\077/")");
  CHECK(comment_text("name\nint x;\r\\").find_first_of("\n\r\\") == std::string::npos);
}

TEST_CASE("a generated program has each floating-point number exactly") {
  const auto single = [](float number) {
    return float_literal({Kind::float32, no_type, std::bit_cast<uint32_t>(number)});
  };
  CHECK(single(3) == "3.0f");
  CHECK(std::stof(single(1e-30F)) == 1e-30F);
  CHECK(single(-INFINITY) == "__builtin_bit_cast(float, 0xff800000u)");
}

}  // namespace cudump::replay
