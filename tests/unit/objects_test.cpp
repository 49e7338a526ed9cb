#include "analysis/model/objects.h"

#include <doctest/doctest.h>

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

}  // namespace cudump::test
