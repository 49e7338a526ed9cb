// Two runs, loaded and matched.
#pragma once

#include <future>

#include "analysis/diff/match/match.h"

namespace cudump::diff {

// A call of A with its partner in B. One of them may be no_item.
struct Step {
  const Match* match;
  ItemIndex a, b;

  const Form& form() const { return a != no_item ? match->a.process.form_of(a) : match->b.process.form_of(b); }
  uint32_t seq_a() const { return a == no_item ? 0 : match->a.process.items[a].seq; }
  uint32_t seq_b() const { return b == no_item ? 0 : match->b.process.items[b].seq; }
};

// A hash of how two calls differ, or 0 if they do not.
uint64_t difference_of(const Step& step, bool with_opaque);

struct Comparison {
  Comparison(Run& in_a, Run& in_b, Rules& chosen) : runs{&in_a, &in_b}, rules(chosen) {}

  Result<> load();

  std::array<Run*, 2> runs;
  Rules& rules;
  Subjects subjects;
  std::array<Side, 2> sides;
  std::deque<Match> matches;
};

// Runs `work(0)` and `work(1)` at the same time.
template <class Work>
void on_both_sides(const Work& work) {
  auto second = std::async(std::launch::async, work, 1);
  work(0);
  second.get();
}

}  // namespace cudump::diff
