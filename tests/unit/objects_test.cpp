#include "analysis/model/objects.h"

#include <doctest/doctest.h>

#include <map>
#include <random>

#include "analysis/model/object_table.h"

namespace cudump::test {
namespace {

struct Events {
  std::shared_ptr<const Schema> schema = built_in_schema();
  ObjectTracker objects;

  Value event(uint64_t bits) const { return {Kind::handle, schema->find_type("CUevent").value_or(no_type), bits}; }
  void make(uint64_t bits) { objects.renew(event(bits), *schema); }
  ObjectId use(uint64_t bits) { return objects.handle(event(bits), *schema); }
  void use_until_settled(uint64_t bits) {
    for (uint64_t before = UINT64_MAX; std::exchange(before, objects.unsettled_uses()) != before;) use(bits);
  }
};

}  // namespace

TEST_CASE_FIXTURE(Events, "a handle that is made, used twice and destroyed changes nothing that has settled") {
  for (int step = 0; step < 100; ++step) {
    make(0x1000);
    const ObjectId first = use(0x1000);
    CHECK(use(0x1000) == first);
    objects.end(first);
  }
  CHECK(objects.last() == 100);
  CHECK(objects.unsettled_uses() == 200);
  CHECK(objects.settled_changes() == 0);
}

TEST_CASE_FIXTURE(Events, "it counts when a settled handle ends, and when it is given out again") {
  make(0x1000);
  use_until_settled(0x1000);
  objects.end(use(0x1000));
  CHECK(objects.settled_changes() == 1);
  make(0x1000);
  CHECK(objects.settled_changes() == 2);
  make(0x1000);
  CHECK(objects.settled_changes() == 2);
}

TEST_CASE_FIXTURE(Events, "it counts when a constant becomes a handle") {
  CHECK(use(1) == 0);
  make(1);
  CHECK(objects.settled_changes() == 1);
  CHECK(use(1) == objects.last());
}

TEST_CASE("an address leads to the span that was put there last, also in a crowded pool") {
  constexpr uint64_t pool = uint64_t{1} << 40, unit = 512, units = 4000;
  std::mt19937_64 random(1);
  AddressSpace space;
  std::map<uint64_t, AddressSpace::Span> expected;
  for (ObjectId id = 1; id < 50'000; ++id) {
    const uint64_t start = pool + random() % units * unit, size = (1 + random() % 4) * unit;
    if (random() % 8 == 0) {
      space.vacate(start);
      expected.erase(start);
    } else {
      space.occupy(start, {size, id});
      const auto behind = expected.erase(expected.lower_bound(start), expected.lower_bound(start + size));
      if (behind != expected.begin()) {
        auto& [earlier_start, earlier] = *std::prev(behind);
        earlier.size = std::min(earlier.size, start - earlier_start);
      }
      expected[start] = {size, id};
    }
    for (const uint64_t address : {start, start - unit, start + unit / 2, pool + random() % units * unit}) {
      const auto [span, offset] = space.before(address);
      const auto behind = expected.upper_bound(address);
      REQUIRE((span != nullptr) == (behind != expected.begin()));
      if (!span) continue;
      const auto& [expected_start, expected_span] = *std::prev(behind);
      REQUIRE(std::tuple(span->object, span->size, offset) ==
              std::tuple(expected_span.object, expected_span.size, address - expected_start));
    }
  }
}

TEST_CASE("a table keeps the values of old objects while newer ones come and go") {
  model::ObjectTable<ObjectId> table;
  for (ObjectId id = 1; id <= 1000; ++id) {
    REQUIRE(table[id] == 0);
    table[id] = id;
    if (id % 300 != 0) table.erase(id);
  }
  std::vector<std::pair<ObjectId, ObjectId>> kept;
  table.for_each([&](ObjectId id, ObjectId value) { kept.emplace_back(id, value); });
  CHECK(kept == decltype(kept){{300, 300}, {600, 600}, {900, 900}});
}

}  // namespace cudump::test
