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

TEST_CASE_FIXTURE(Events, "a handle that is made, used twice and destroyed is no lasting change") {
  for (int step = 0; step < 100; ++step) {
    make(0x1000);
    const ObjectId first = use(0x1000);
    CHECK(use(0x1000) == first);
    objects.end(first);
  }
  CHECK(objects.last() == 100);
  CHECK(objects.unsettled_uses() == 200);
  CHECK(objects.lasting_changes() == 0);
}

TEST_CASE_FIXTURE(Events, "the end of a settled handle is a lasting change, and so is its being given out again") {
  make(0x1000);
  use_until_settled(0x1000);
  objects.end(use(0x1000));
  CHECK(objects.lasting_changes() == 1);
  make(0x1000);
  CHECK(objects.lasting_changes() == 2);
  make(0x1000);
  CHECK(objects.lasting_changes() == 2);
}

TEST_CASE_FIXTURE(Events, "it is a lasting change when a constant becomes a handle") {
  CHECK(use(1) == 0);
  make(1);
  CHECK(objects.lasting_changes() == 1);
  CHECK(use(1) == objects.last());
}

}  // namespace cudump::test
