#include <doctest/doctest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <bitset>
#include <random>
#include <set>

#include "analysis/check/byte_ranges.h"
#include "analysis/model/launch_queue.h"
#include "analysis/model/order.h"

namespace cudump::check {
namespace {

using Random = std::mt19937_64;
using Bytes = std::bitset<1024>;

// Small, so that ranges often meet at an edge. Its rows never overlap each other, as in a Touch.
Range random_range(Random& random) {
  Range range{.base = random() % 16, .x = random() % 3, .y = random() % 2, .z = random() % 2};
  range.width = 1 + random() % 5, range.rows = 1 + random() % 4, range.layers = 1 + random() % 3;
  // The driver does not look at a pitch or a height that it has no use for.
  range.pitch = range.rows * range.layers == 1 ? random() % 8 : range.width + random() % 7;
  range.layer_rows = range.layers == 1 ? random() % 6 : range.rows + random() % 3;
  return range;
}

Bytes bytes_between(uint64_t begin, uint64_t end) {
  Bytes bytes;
  for (uint64_t at = begin; at < end; ++at) bytes.set(at);
  return bytes;
}

Bytes bytes_of(const Range& range) {
  Bytes bytes;
  for (uint64_t z = range.z; z < range.z + range.layers; ++z)
    for (uint64_t y = range.y; y < range.y + range.rows; ++y)
      for (uint64_t x = range.x; x < range.x + range.width; ++x)
        bytes.set(range.base + (z * range.layer_rows + y) * range.pitch + x);
  return bytes;
}

TEST_CASE("a range overlaps a stretch if they share a byte") {
  CHECK(rc::check([](uint64_t seed) {
    Random random(seed);
    const Range range = random_range(random);
    const Bytes bytes = bytes_of(range);
    for (uint64_t begin = 0; begin <= range.end(); ++begin) {
      bool shared = false;
      for (uint64_t end = begin + 1; end < begin + 40; ++end) {
        shared |= bytes[end - 1];
        if (overlaps(range, begin, end) != shared)
          RC_FAIL("from " + std::to_string(begin) + " to " + std::to_string(end));
      }
    }
  }));
}

TEST_CASE("two ranges overlap if they share a byte") {
  CHECK(rc::check([](uint64_t seed) {
    Random random(seed);
    for (int pair = 0; pair < 50; ++pair) {
      const Range one = random_range(random), other = random_range(random);
      RC_ASSERT(overlaps(one, other) == (bytes_of(one) & bytes_of(other)).any());
    }
  }));
}

TEST_CASE("the stretches of a range are its bytes, each once") {
  CHECK(rc::check([](uint64_t seed) {
    Random random(seed);
    const Range range = random_range(random);
    Bytes seen;
    RC_ASSERT(
        for_each_stretch(range, [&](uint64_t begin, uint64_t end) { return seen ^= bytes_between(begin, end), true; }));
    RC_ASSERT(seen == bytes_of(range));
    RC_ASSERT(is_contiguous(range) == (seen == bytes_between(range.begin(), range.end())));
  }));
}

TEST_CASE("a range of very many rows is compared with a small one, and not with its like") {
  const Range even{.width = 1, .rows = uint64_t{1} << 40, .pitch = 2};
  CHECK(overlaps(even, {.base = 1 << 30, .width = 1, .rows = 2, .pitch = 3}));
  CHECK_FALSE(overlaps(even, {.base = (1 << 30) + 1, .width = 1, .rows = 2, .pitch = 4}));
  CHECK_FALSE(overlaps(even, even));
}

TEST_CASE("stretches hold the value last given to each byte") {
  CHECK(rc::check([](uint64_t seed) {
    constexpr uint64_t size = 24;
    Random random(seed);
    Stretches<int> stretches;
    std::vector<int> expected(size);
    for (int value = 1; value < 40; ++value) {
      const uint64_t begin = random() % size, end = begin + 1 + random() % (size - begin);
      if (random() % 3 != 0) {
        stretches.assign(begin, end, value);
        for (uint64_t at = begin; at < end; ++at) expected[at] = value;
      } else {
        // A stretch is a run of one value, since no value is given twice.
        std::set<uint64_t> wanted, visited;
        for (uint64_t at = begin; at < end; ++at) {
          uint64_t first = at;
          while (first > 0 && expected[first - 1] == expected[at]) --first;
          if (expected[at] != 0) wanted.insert(first);
        }
        stretches.sift(begin, end, [&](uint64_t first, uint64_t last, int held) {
          visited.insert(first);
          for (uint64_t at = first; at < last && held % 2 == 0; ++at) expected[at] = 0;
          return held % 2 != 0;
        });
        RC_ASSERT(visited == wanted);
      }
      std::vector<int> held(size);
      stretches.sift(0, size, [&](uint64_t first, uint64_t last, int one) {
        for (uint64_t at = first; at < last; ++at) held[at] += one;
        return true;
      });
      RC_ASSERT(held == expected);
    }
  }));
}

// The same order as a graph, which is searched for each question.
class Reachability {
 public:
  using Node = size_t;

  Node add(std::vector<Node> after, bool waits_for_unknown = false) {
    nodes_.push_back({std::move(after), waits_for_unknown});
    return nodes_.size() - 1;
  }

  std::set<Node> up_to(Node last) const {
    std::set<Node> found;
    for (std::vector<Node> open{last}; !open.empty();) {
      const Node node = open.back();
      open.pop_back();
      if (found.insert(node).second) open.insert(open.end(), nodes_[node].after.begin(), nodes_[node].after.end());
    }
    return found;
  }

  bool is_blind(Node last) const {
    return std::ranges::any_of(up_to(last),
                               [&](Node node) { return nodes_[node].waits_for_unknown && !is_done(node); });
  }
  bool is_done(Node node) const { return done_.contains(node); }
  void complete(Node last) { done_.merge(up_to(last)); }

 private:
  struct Entry {
    std::vector<Node> after;
    bool waits_for_unknown;
  };
  std::vector<Entry> nodes_;
  std::set<Node> done_;
};

// Gives both the same random steps. With waits for something unknown, Order may assume more than the graph shows.
void compare_orders(uint64_t seed, bool with_unknown) {
  using Node = Reachability::Node;
  Random random(seed);
  model::Order order;
  Reachability graph;
  std::vector<std::pair<model::Timeline, Node>> streams(2 + random() % 4);
  for (auto& stream : streams) stream = {order.add_timeline(), graph.add({})};
  std::vector<std::pair<model::Clock, Node>> events(3, {{}, graph.add({})});
  std::vector<std::pair<model::Stamp, Node>> work;
  for (int step = 0; step < 50; ++step) {
    auto& [timeline, tip] = streams[random() % streams.size()];
    auto& [clock, recorded] = events[random() % events.size()];
    const uint64_t choice = random() % (with_unknown ? 21 : 20);
    if (choice < 7) {
      work.emplace_back(order.advance(timeline), tip = graph.add({tip}));
    } else if (choice < 12) {
      clock = order.clock_of(timeline), recorded = tip;
    } else if (choice < 18) {
      order.wait(timeline, clock), tip = graph.add({tip, recorded});
    } else if (choice == 18) {
      order.complete(clock), graph.complete(recorded);
    } else if (choice == 19) {
      order.complete(timeline), graph.complete(tip);
    } else {
      order.wait_for_unknown(timeline), tip = graph.add({tip}, true);
    }
    const auto agrees = [&](bool found, bool expected) { return found == expected || (with_unknown && found); };
    for (const auto& [asking, last] : streams) {
      const std::set<Node> before = graph.up_to(last);
      const auto is_right = [&, asker = asking](const auto& piece) {
        const bool done = graph.is_done(piece.second);
        return agrees(order.is_done(piece.first), done) &&
               agrees(order.precedes(piece.first, asker), done || before.contains(piece.second));
      };
      RC_ASSERT(std::ranges::all_of(work, is_right));
      RC_ASSERT(order.is_blind(asking) == graph.is_blind(last));
    }
  }
}

TEST_CASE("work precedes what can be reached from it, and all that follows its end") {
  CHECK(rc::check([](uint64_t seed) { compare_orders(seed, false); }));
}

TEST_CASE("a timeline is blind until each unknown wait before it is seen to end") {
  CHECK(rc::check([](uint64_t seed) { compare_orders(seed, true); }));
}

// Mostly it is just behind the last one.
model::PendingLaunch random_launch_after(const model::PendingLaunch& last, const Kernel& kernel, Random& random) {
  const auto step = [&] {
    constexpr std::array<uint64_t, 4> rare{0, UINT16_MAX, UINT16_MAX + 1, UINT64_MAX};
    return random() % 16 == 0 ? rare[random() % rare.size()] : 1 + random() % 7;
  };
  const auto timeline = random() % 16 == 0 ? static_cast<model::Timeline>(random() % 3) : last.stamp.timeline;
  model::PendingLaunch launch{{timeline, last.stamp.tick + step()}, &kernel, last.seq + step(), last.run_by + step()};
  if (random() % 16 != 0) return launch;
  launch.crumb = {1, 2};
  launch.crumb_of_run = {3, 4};
  launch.after = {last.stamp};
  return launch;
}

auto fields_of(const model::PendingLaunch& launch) {
  return std::tuple(launch.stamp.timeline, launch.stamp.tick, launch.kernel, launch.seq, launch.run_by,
                    launch.crumb.number, launch.crumb_of_run.number, launch.after.size());
}

TEST_CASE("a queue gives back its launches, however far apart they are") {
  Random random(1);
  const std::array<Kernel, 3> kernels;
  model::LaunchQueue queue;
  std::deque<model::PendingLaunch> expected;
  model::PendingLaunch last{};
  for (int round = 0; round < 5000; ++round) {
    last = random_launch_after(last, kernels[random() % kernels.size()], random);
    queue.push_back(last);
    expected.push_back(last);
    std::vector<model::PendingLaunch> kept;
    queue.for_each([&](const model::PendingLaunch& launch) { kept.push_back(launch); });
    REQUIRE(std::ranges::equal(kept, expected, {}, fields_of, fields_of));
    for (size_t count = random() % 8 == 0 ? random() % 20 : 0; count > 0 && !expected.empty(); --count) {
      REQUIRE(fields_of(queue.front()) == fields_of(expected.front()));
      queue.pop_front();
      expected.pop_front();
    }
    REQUIRE(queue.size() == expected.size());
  }
}

}  // namespace
}  // namespace cudump::check
