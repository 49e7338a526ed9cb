#include "analysis/diff/match/align.h"

#include <doctest/doctest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <random>
#include <vector>

namespace cudump::diff {
namespace {

using Keys = std::vector<Key>;

Key random_key(std::mt19937_64& random, uint64_t kinds) {
  const uint64_t kind = random() % kinds;
  return make_key(kind % 3, (kind + 1) * 0x9e3779b97f4a7c15);
}

Keys random_keys(std::mt19937_64& random, size_t count, uint64_t kinds) {
  Keys keys(count);
  for (Key& key : keys) key = random_key(random, kinds);
  return keys;
}

Keys loop(const Keys& body, size_t count) {
  Keys keys(count);
  for (size_t at = 0; at < count; ++at) keys[at] = body[at % body.size()];
  return keys;
}

// Also checks that the stretches lie in bounds, go forward, and set only calls of one subject opposite each other.
size_t edits_found(const Keys& a, const Keys& b) {
  size_t next_a = 0, next_b = 0, edits = a.size() + b.size();
  align(a, b, [&](size_t in_a, size_t in_b, size_t count) {
    RC_ASSERT(count > size_t{0} && in_a >= next_a && in_b >= next_b);
    next_a = in_a + count, next_b = in_b + count;
    RC_ASSERT(next_a <= a.size() && next_b <= b.size());
    RC_ASSERT(std::equal(&a[in_a], &a[in_a] + count, &b[in_b], same_subject));
    for (size_t step = 0; step < count; ++step) edits -= a[in_a + step] == b[in_b + step] ? 2 : 1;
  });
  return edits;
}

size_t fewest_edits(const Keys& a, const Keys& b) {
  std::vector<size_t> row(b.size() + 1);
  for (size_t at = 0; at < row.size(); ++at) row[at] = at;
  for (const Key key : a) {
    size_t diagonal = row[0]++;
    for (size_t at = 0; at < b.size(); ++at) {
      const size_t opposite = diagonal + (key == b[at] ? 0 : same_subject(key, b[at]) ? 1 : 2);
      diagonal = row[at + 1];
      row[at + 1] = std::min({opposite, diagonal + 1, row[at] + 1});
    }
  }
  return row.back();
}

Keys with_sparse_edits(Keys keys, std::mt19937_64& random, uint64_t kinds) {
  for (size_t at = random() % 50; at < keys.size(); at += 60 + random() % 60) {
    const auto place = keys.begin() + static_cast<ptrdiff_t>(at);
    switch (random() % 3) {
      case 0: keys.erase(place); break;
      case 1: keys.insert(place, random_key(random, kinds)); break;
      default: *place ^= 1;
    }
  }
  return keys;
}

TEST_CASE("any two sequences have a valid alignment") {
  CHECK(rc::check([](uint64_t seed) {
    std::mt19937_64 random(seed);
    const uint64_t kinds = 1 + random() % 40;
    const Keys a = random_keys(random, random() % 300, kinds), b = random_keys(random, random() % 300, kinds);
    RC_ASSERT(edits_found(a, b) >= fewest_edits(a, b));
    RC_ASSERT(edits_found(a, a) == size_t{0});
  }));
}

TEST_CASE("sparse edits are aligned with the fewest edits") {
  CHECK(rc::check([](uint64_t seed) {
    std::mt19937_64 random(seed);
    const uint64_t kinds = 8 + random() % 100;
    const Keys a = random_keys(random, random() % 500, kinds), b = with_sparse_edits(a, random, kinds);
    RC_ASSERT(edits_found(a, b) == fewest_edits(a, b));
  }));
}

TEST_CASE("an edit in each round of a loop is aligned with the fewest edits") {
  CHECK(rc::check([](uint64_t seed) {
    std::mt19937_64 random(seed);
    const Keys body = random_keys(random, 2 + random() % 40, 1000);
    Keys longer = body;
    longer.insert(longer.begin() + static_cast<ptrdiff_t>(random() % body.size()), make_key(7, 0));
    const size_t rounds = 1 + random() % 200;
    RC_ASSERT(edits_found(loop(body, rounds * body.size()), loop(longer, rounds * longer.size())) == rounds);
  }));
}

TEST_CASE("a changed round of a loop is not taken for a round more") {
  CHECK(rc::check([](uint64_t seed) {
    std::mt19937_64 random(seed);
    const Keys body = random_keys(random, 2 + random() % 40, UINT32_MAX);
    const size_t rounds = 5 + random() % 100, other_rounds = 5 + random() % 100;
    const Keys a = loop(body, rounds * body.size());
    Keys b = loop(body, other_rounds * body.size());
    const size_t changed = random() % ((std::min(rounds, other_rounds) - 2) * body.size());
    b[changed] ^= 1;
    size_t in_place = 0;
    align(a, b, [&](size_t in_a, size_t in_b, size_t count) { in_place += in_a == in_b ? count : 0; });
    RC_ASSERT(in_place == std::min(a.size(), b.size()));
  }));
}

TEST_CASE("a round more before those that count up costs only itself") {
  CHECK(rc::check([](uint64_t seed) {
    std::mt19937_64 random(seed);
    const Keys body = random_keys(random, 2 + random() % 200, UINT32_MAX);
    Keys longer = loop(body, (5 + random() % 20) * body.size());
    for (size_t at = random() % body.size(); at < longer.size(); at += body.size()) longer[at] ^= at + 1;
    const Keys shorter(longer.begin() + std::ssize(body), longer.end());
    RC_ASSERT(edits_found(shorter, longer) == body.size());
  }));
}

TEST_CASE("a large inserted block costs only itself") {
  CHECK(rc::check([](uint64_t seed) {
    std::mt19937_64 random(seed);
    const Keys a = random_keys(random, 2000, UINT32_MAX),
               block = random_keys(random, 100 + random() % 5000, UINT32_MAX);
    Keys b = a;
    // Without these, the equal start and end would give the block away.
    b.front() ^= 1, b.back() ^= 1;
    b.insert(b.begin() + 100 + static_cast<ptrdiff_t>(random() % 1800), block.begin(), block.end());
    RC_ASSERT(edits_found(a, b) == block.size() + 2);
    RC_ASSERT(edits_found(b, a) == block.size() + 2);
  }));
}

TEST_CASE("after a long stretch with nothing in common, the sides get back in step") {
  std::mt19937_64 random(1);
  constexpr size_t apart = 700'000, shared = 100'000;
  Keys a = random_keys(random, apart, UINT32_MAX), b = random_keys(random, apart + 1000, UINT32_MAX);
  const Keys rest = random_keys(random, shared, UINT32_MAX);
  for (Keys* side : {&a, &b}) side->insert(side->end(), rest.begin(), rest.end());
  b.back() ^= 1;
  size_t equal = 0;
  align(a, b, [&](size_t in_a, size_t in_b, size_t count) {
    while (count-- > 0) equal += in_a + count >= apart && a[in_a + count] == b[in_b + count];
  });
  CHECK(equal >= shared * 99 / 100);
}

}  // namespace
}  // namespace cudump::diff
