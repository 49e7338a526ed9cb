// Two runs, loaded and matched.
#pragma once

#include "analysis/diff/flattener.h"
#include "analysis/diff/match/match.h"

namespace cudump::diff {

// A call of A with its partner in B. One of them may be no_item.
struct Step {
  const Match* match;
  ItemIndex a, b;
  uint32_t in_chain = 0;  // which call of two equal chains

  const Form& form() const { return a != no_item ? match->a.process.form_of(a) : match->b.process.form_of(b); }
  const Form& form_b() const { return b != no_item ? match->b.process.form_of(b) : form(); }
  bool is_pair() const { return a != no_item && b != no_item; }
  uint32_t seq_a() const { return a == no_item ? 0 : match->a.process.items[a].seq + in_chain; }
  uint32_t seq_b() const { return b == no_item ? 0 : match->b.process.items[b].seq + in_chain; }
};

// The short numbers of B that stand where A has another.
std::vector<ShortNumber> changed_numbers(const Step& step);
// The positions at which B takes another tensor, or another part of one.
std::span<const uint32_t> changed_tensors(const Step& step);
// A hash of how two calls differ, or 0 if they do not. Short numbers always count.
uint64_t difference_of(const Step& step, bool with_opaque);

struct Comparison {
  Comparison(Run& in_a, Rules& chosen) : runs{&in_a, nullptr}, rules(chosen) {}

  // It can take one B after another, and reads A for the first alone.
  Result<> load(Run& in_b);

  // A pair passes the filter if either call does.
  bool is_chosen(const Step& step) const {
    return subjects[step.form().subject].is_chosen || subjects[step.form_b().subject].is_chosen;
  }

  std::array<Run*, 2> runs;
  Rules& rules;
  Subjects subjects;
  std::array<Side, 2> sides;
  std::deque<Match> matches;

 private:
  Result<> load_sides();
  void match_processes();
  // True if there were any. The processes must then be matched again.
  bool undo_unequal_chains(bool and_all_others);
};

// Fills in the rules' noise: what differs between `a` and the other good runs, and the garbage that goes with it.
Result<> learn_noise(Run& a, Run& b, std::span<Run* const> good_runs, Rules& rules);

}  // namespace cudump::diff
