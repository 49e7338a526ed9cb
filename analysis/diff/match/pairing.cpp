#include <algorithm>
#include <deque>

#include "analysis/diff/flattener.h"
#include "analysis/diff/match/align.h"
#include "base/sorting.h"

namespace cudump::diff {
namespace {

// Of more than this, each is compared only with those that started at about the same point of the run.
constexpr size_t most_neighbours = 128;

double likeness(const Profile& a, const Profile& b) {
  uint64_t common = 0;
  for (size_t bucket = 0; bucket < a.subjects.size(); ++bucket)
    common += std::min(a.subjects[bucket], b.subjects[bucket]);
  for (size_t bucket = 0; bucket < a.keys.size(); ++bucket) common += std::min(a.keys[bucket], b.keys[bucket]);
  return static_cast<double>(common) / static_cast<double>(a.calls + b.calls + 1);
}

std::vector<size_t> remaining(const std::vector<bool>& taken) {
  std::vector<size_t> rest;
  for (size_t index = 0; index < taken.size(); ++index)
    if (!taken[index]) rest.push_back(index);
  return rest;
}

}  // namespace

void Profile::add(Key key) {
  sequence = mix(sequence, key);
  ++calls;
  ++subjects[subject_of(key) % subjects.size()];
  ++keys[static_cast<uint32_t>(key) % keys.size()];
}

std::vector<Pair> pair_by_likeness(const std::vector<Profile>& a, const std::vector<Profile>& b) {
  std::vector<Pair> pairs;
  std::vector<bool> taken_a(a.size()), taken_b(b.size());
  std::unordered_map<uint64_t, std::deque<size_t>> twins_in_b;
  std::unordered_map<uint64_t, std::array<size_t, 2>> twin_count;
  for (const Profile& profile : a) ++twin_count[profile.sequence][0];
  for (size_t index = 0; index < b.size(); ++index) {
    twins_in_b[b[index].sequence].push_back(index);
    ++twin_count[b[index].sequence][1];
  }
  const auto join = [&](size_t one, size_t other) {
    if (taken_a[one] || taken_b[other]) return;
    taken_a[one] = taken_b[other] = true;
    pairs.push_back({one, other, twin_count[a[one].sequence][0] > 1 || twin_count[b[other].sequence][1] > 1});
  };

  for (size_t index = 0; index < a.size(); ++index) {
    std::deque<size_t>& twins = twins_in_b[a[index].sequence];
    if (twins.empty()) continue;
    join(index, twins.front());
    twins.pop_front();
  }

  const std::vector<size_t> rest_a = remaining(taken_a), rest_b = remaining(taken_b);
  std::vector<std::tuple<double, size_t, size_t>> candidates;
  for (size_t rank = 0; rank < rest_a.size(); ++rank) {
    const size_t middle = rank * rest_b.size() / rest_a.size();
    for (size_t other = middle - std::min(middle, most_neighbours);
         other < std::min(rest_b.size(), middle + most_neighbours); ++other)
      candidates.emplace_back(-likeness(a[rest_a[rank]], b[rest_b[other]]), rest_a[rank], rest_b[other]);
  }
  sort_stably(candidates);
  for (const auto& [unlikeness, one, other] : candidates) join(one, other);

  for (const size_t index : remaining(taken_a)) pairs.push_back({index, unpaired, false});
  for (const size_t index : remaining(taken_b)) pairs.push_back({unpaired, index, false});
  sort_stably(pairs, [](const Pair& x, const Pair& y) { return std::pair(x.a, x.b) < std::pair(y.a, y.b); });
  return pairs;
}

}  // namespace cudump::diff
