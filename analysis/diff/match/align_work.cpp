#include <algorithm>

#include "analysis/diff/match/line_up.h"

namespace cudump::diff {
namespace {

struct Work {
  std::vector<uint32_t> places;  // among all calls
  std::vector<Key> keys;
};

Work work_among(std::span<const Key> keys, const Subjects& subjects) {
  Work work;
  for (uint32_t place = 0; place < keys.size(); ++place) {
    if (!is_work(subjects[subject_of(keys[place])].traits.role)) continue;
    work.places.push_back(place);
    work.keys.push_back(keys[place]);
  }
  return work;
}

void append_stretch(std::vector<Stretch>& stretches, const Stretch& next) {
  Stretch* last = stretches.empty() ? nullptr : &stretches.back();
  if (last && last->a + last->count == next.a && last->b + last->count == next.b)
    last->count += next.count;
  else
    stretches.push_back(next);
}

// How far the calls from `begin` to `end`, which one side alone has, could as well lie before or behind.
size_t play_before(const std::vector<Key>& keys, size_t begin, size_t end, size_t most) {
  size_t play = 0;
  while (play < most && same_subject(keys[begin - play - 1], keys[end - play - 1])) ++play;
  return play;
}

size_t play_behind(const std::vector<Key>& keys, size_t begin, size_t end, size_t most) {
  size_t play = 0;
  while (play < most && same_subject(keys[begin + play], keys[end + play])) ++play;
  return play;
}

// Which of several like launches is the extra one, only the calls between them can tell. So those are left open.
std::vector<Stretch> certain_stretches(const std::vector<Key>& a, const std::vector<Key>& b) {
  std::vector<Stretch> found{{0, 0, 0}};
  align(a, b, [&](size_t in_a, size_t in_b, size_t count) { append_stretch(found, {in_a, in_b, count}); });
  found.push_back({a.size(), b.size(), 0});
  std::vector<Stretch> certain = found;
  for (size_t next = 1; next < found.size(); ++next) {
    const Stretch &before = found[next - 1], &behind = found[next];
    const bool is_in_a = behind.a != before.a + before.count, is_in_b = behind.b != before.b + before.count;
    if (is_in_a == is_in_b) continue;
    const size_t begin = (is_in_a ? before.a : before.b) + before.count, end = is_in_a ? behind.a : behind.b;
    certain[next - 1].count -= play_before(is_in_a ? a : b, begin, end, certain[next - 1].count);
    const size_t play = play_behind(is_in_a ? a : b, begin, end, behind.count);
    certain[next] = {behind.a + play, behind.b + play, behind.count - play};
  }
  return certain;
}

}  // namespace

std::vector<Stretch> align_work_first(std::span<const Key> a, std::span<const Key> b, const Subjects& subjects) {
  if (a.empty() || b.empty()) return {};
  if (std::ranges::equal(a, b)) return {{0, 0, a.size()}};
  std::vector<Stretch> stretches;
  size_t next_a = 0, next_b = 0;
  const Opposite add = [&](size_t in_a, size_t in_b, size_t count) {
    append_stretch(stretches, {next_a + in_a, next_b + in_b, count});
  };
  const auto align_before = [&](size_t end_a, size_t end_b) {
    align(a.subspan(next_a, end_a - next_a), b.subspan(next_b, end_b - next_b), add);
  };
  const Work work_a = work_among(a, subjects), work_b = work_among(b, subjects);
  for (const Stretch& work : certain_stretches(work_a.keys, work_b.keys)) {
    for (size_t step = 0; step < work.count; ++step) {
      const size_t in_a = work_a.places[work.a + step], in_b = work_b.places[work.b + step];
      align_before(in_a, in_b);
      append_stretch(stretches, {in_a, in_b, 1});
      next_a = in_a + 1;
      next_b = in_b + 1;
    }
  }
  align_before(a.size(), b.size());
  return stretches;
}

}  // namespace cudump::diff
