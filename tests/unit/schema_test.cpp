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
