#include "analysis/fold/repeats.h"

#include <doctest/doctest.h>

#include <cstdint>
#include <random>
#include <vector>

namespace cudump {
namespace {

size_t shortest_round(Repeats& repeats) {
  size_t found = 0;
  repeats.find_twice([&](size_t length) {
    found = length;
    return true;
  });
  return found;
}

// Entries come and go above it, as they do when an inner loop is folded.
void push_after_detour(Repeats& repeats, uint64_t shape, std::mt19937_64& random) {
  const size_t detour = random() % 4;
  for (size_t step = 0; step < detour; ++step) repeats.push(random(), step);
  for (size_t step = 0; step < detour; ++step) repeats.pop();
  repeats.push(shape, 0);
}

TEST_CASE("a round of any length is found just when its second is complete, wherever it starts") {
  std::mt19937_64 random(1);
  for (const size_t length : {1, 15, 16, 17, 447, 511, 512, 513, 576, 1024, 2500}) {
    for (size_t before = 0; before < 130; before += length < 512 ? 13 : 1) {
      Repeats repeats;
      for (size_t index = 0; index < before; ++index) repeats.push(random(), 0);
      std::vector<uint64_t> round(length);
      for (uint64_t& shape : round) shape = random();
      for (const uint64_t shape : round) push_after_detour(repeats, shape, random);
      for (size_t index = 0; index < before; ++index) repeats.drop_front();
      size_t found_early = 0;
      for (const uint64_t shape : round) {
        found_early += shortest_round(repeats);
        push_after_detour(repeats, shape, random);
      }
      CAPTURE(before);
      CHECK(found_early == 0);
      CHECK(shortest_round(repeats) == length);
    }
  }
}

TEST_CASE("long rounds that differ in one entry are no loop") {
  constexpr size_t length = 1000;
  for (const size_t changed : {0, 1, 63, 64, 500, 936, 999}) {
    Repeats repeats;
    for (size_t index = 0; index < 2 * length; ++index)
      repeats.push(index == changed ? UINT64_MAX : index % length * 0x9e3779b9, 0);
    CHECK(shortest_round(repeats) == 0);
  }
}

}  // namespace
}  // namespace cudump
