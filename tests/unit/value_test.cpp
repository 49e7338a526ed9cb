#include <doctest/doctest.h>

#include <ostream>
#include <vector>

#include "trace/format/encoder.h"
#include "trace/format/rewrite.h"

namespace cudump {

TEST_CASE("numbers of every length come back") {
  for (int shift = 0; shift < 64; ++shift) {
    const uint64_t number = uint64_t{1} << shift;
    const std::string bytes = encode([&](Encoder& out) {
      const auto list = out.open(Kind::list);
      out.unsigned_int(number);
      out.unsigned_int(number - 1);
      out.signed_int(static_cast<int64_t>(0 - number));
      out.close(list);
    });
    CHECK(decode(bytes).at(0).bits == number);
    CHECK(decode(bytes).at(1).bits == number - 1);
    CHECK(decode(bytes).at(2).bits == 0 - number);
  }
}

TEST_CASE("a value cut at any byte is refused") {
  const std::string bytes = encode([](Encoder& out) {
    const auto map = out.open(Kind::map);
    out.key("name").string(std::string(300, 'x'));
    out.key("type").typed(Kind::handle, 3, 0x1234);
    out.close(map);
  });
  for (size_t size = 0; size <= bytes.size(); ++size) {
    std::string_view part(bytes.data(), size);
    CHECK(take_checked_value(part).has_value() == (size == bytes.size()));
  }
  CHECK(decode(bytes).find("type").type == 3);
}

TEST_CASE("nesting has a limit") {
  for (const int depth : {max_value_nesting + 1, max_value_nesting + 2}) {
    const std::string bytes = encode([&](Encoder& out) {
      std::vector<Encoder::Open> lists(depth);
      for (auto& list : lists) list = out.open(Kind::list);
      for (const auto& list : lists) out.close(list);
    });
    std::string_view view = bytes;
    CHECK(take_checked_value(view).has_value() == (depth == max_value_nesting + 1));
  }
}

}  // namespace cudump
