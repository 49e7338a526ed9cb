#include "trace/format/schema.h"

#include <doctest/doctest.h>

using namespace cudump;

TEST_CASE("a schema may nest 16 deep, and brackets in its strings do not count") {
  const auto nested = [](size_t lists) {
    return R"({"text":"\"[[[[[[[[[[[[[[[[[[\\","more":)" + std::string(lists, '[') + std::string(lists, ']') + "}";
  };
  CHECK(Schema::parse(nested(15)).has_value());
  CHECK(Schema::parse(nested(16)).error() == "the schema is not valid: it is nested too deeply");
  CHECK(Schema::parse(nested(1'000'000)).error() == "the schema is not valid: it is nested too deeply");
}

TEST_CASE("each number of a schema must be an integer") {
  for (const std::string place :
       {R"({"header_version":@})", R"({"edition":@})", R"({"types":[{"choice_mask":@}]})",
        R"({"types":[{"enumerators":[["name",@]]}]})", R"({"functions":[{"result":{"type":@}}]})"}) {
    const auto with = [&](const char* number) { return std::string(place).replace(place.find('@'), 1, number); };
    CAPTURE(place);
    for (const char* integer : {"7", "-1", "18446744073709551615"}) CHECK(Schema::parse(with(integer)).has_value());
    for (const char* other : {"1e52", "0.5", "99999999999999999999"}) CHECK(!Schema::parse(with(other)).has_value());
  }
  CHECK(!Schema::parse(R"({"types":[1e52]})").has_value());
}
