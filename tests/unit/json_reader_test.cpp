#include "base/json_reader.h"

#include <doctest/doctest.h>

using namespace cudump;

namespace {

constexpr int nesting = 4;

Result<> pass_over(std::string_view text) {
  JsonReader json(text, nesting);
  json.for_each_field([](std::string_view /*key*/) {});
  return json.finish();
}

}  // namespace

TEST_CASE("the fields of JSON that are not read are passed over") {
  JsonReader json(R"( { "other" : [ {"a": [null, -1.5e3]}, false, "}" ] , "wanted" : [ 1, -2 ], "on": true } )",
                  nesting);
  std::vector<uint64_t> wanted;
  bool is_on = false;
  json.for_each_field([&](std::string_view key) {
    if (key == "wanted") json.for_each_item([&] { wanted.push_back(json.integer()); });
    if (key == "on") is_on = json.boolean();
  });
  CHECK(json.finish().has_value());
  CHECK(wanted == std::vector<uint64_t>{1, UINT64_MAX - 1});
  CHECK(is_on);
}

TEST_CASE("a JSON string has its escapes undone") {
  JsonReader json(R"(" a\"\\\/\b\f\n\r\t \u0041\u00e9\u20ac\ud83d\ude00 ")", nesting);
  CHECK(json.text() == " a\"\\/\b\f\n\r\t Aé€😀 ");
  CHECK(json.finish().has_value());
}

TEST_CASE("JSON that is cut short or malformed is refused") {
  const std::string_view whole = R"({"a":[1,true,null,{"b":"\u00e9\n"}]})";
  CHECK(pass_over(whole).has_value());
  for (size_t size = 0; size < whole.size(); ++size) CHECK(!pass_over(whole.substr(0, size)).has_value());
  for (const char* text : {"[]", "{}x", "{a:1}", R"({"a"})", R"({"a":1,})", R"({"a":[,]})", R"({"a":[1 2]})",
                           R"({"a":"\x"})", R"({"a":"\u12"})", R"({"a":tru})"}) {
    CAPTURE(text);
    CHECK(!pass_over(text).has_value());
  }
  CHECK(pass_over(R"({"a" 1})").error() == "it lacks : near byte 5");
}
