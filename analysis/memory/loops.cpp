#include "analysis/memory/loops.h"

#include <algorithm>
#include <vector>

#include "base/sorting.h"

namespace cudump::memory {
namespace {

struct Candidate {
  uint32_t stack;
  uint64_t first_birth, rounds, length;
};

bool is_much_longer(uint64_t gap, uint64_t last_gap) { return gap > last_gap + (last_gap + 1) / 2; }

// The first and the last round may be partial, so stacks of one loop differ a little in their counts.
bool is_like(const Candidate& one, const Candidate& other) {
  return std::max(one.rounds, other.rounds) - std::min(one.rounds, other.rounds) <= 1;
}

// A loop over layers has more rounds than the step around it. Logging at every tenth step has fewer, but few stacks.
// So the step is the slowest rhythm that a good part of the stacks share, and its marker is the first of these.
std::optional<Candidate> choose_marker(std::vector<Candidate> candidates) {
  sort_stably(candidates, std::less(), [](const Candidate& one) { return std::pair(one.rounds, one.first_birth); });
  std::vector<std::vector<Candidate>> rhythms;
  size_t most_stacks = 0;
  for (const Candidate& candidate : candidates) {
    if (rhythms.empty() || !is_like(rhythms.back().front(), candidate)) rhythms.emplace_back();
    rhythms.back().push_back(candidate);
    most_stacks = std::max(most_stacks, rhythms.back().size());
  }
  const size_t enough_stacks = most_stacks == 1 ? 1 : std::max<size_t>(2, most_stacks / 4);
  for (const std::vector<Candidate>& stacks : rhythms)
    if (stacks.size() >= enough_stacks) return std::ranges::min(stacks, {}, &Candidate::first_birth);
  return std::nullopt;
}

}  // namespace

void LoopFinder::note_birth(uint32_t python_stack) {
  ++births_;
  Rhythm& rhythm = rhythms_[python_stack];
  if (rhythm.last_birth == 0) {
    rhythm = {.last_birth = births_, .in_all = {births_, 1}, .unbroken = {births_, 1}};
    return;
  }
  const uint64_t gap = births_ - rhythm.last_birth;
  const bool is_steady = !is_much_longer(gap, rhythm.last_gap);
  ++rhythm.in_all.rounds;
  if (is_steady) rhythm.in_all.length += gap;
  if (!is_steady) rhythm.unbroken = {rhythm.last_birth, 1};
  ++rhythm.unbroken.rounds;
  rhythm.unbroken.length += gap;
  rhythm.last_birth = births_;
  rhythm.last_gap = gap;
}

std::optional<Loop> LoopFinder::main_loop() const {
  std::vector<Candidate> candidates;
  for (const auto& [stack, rhythm] : rhythms_) {
    const auto [first_birth, rounds, length] = rhythm.in_all;
    if (rounds >= fewest_rounds && length > births_ / 2) candidates.push_back({stack, first_birth, rounds, length});
  }
  const std::optional<Candidate> marker = choose_marker(std::move(candidates));
  if (!marker) return std::nullopt;
  return Loop{marker->stack, marker->first_birth, births_ / 2};
}

std::optional<Loop> LoopFinder::loop_in_progress() const {
  std::vector<Candidate> candidates;
  uint64_t latest_start = 0;
  for (const auto& [stack, rhythm] : rhythms_) {
    const auto [first_birth, rounds, length] = rhythm.unbroken;
    const bool has_ended = is_much_longer(births_ - rhythm.last_birth, rhythm.last_gap);
    if (rounds < fewest_rounds || has_ended) continue;
    candidates.push_back({stack, first_birth, rounds, length});
    latest_start = std::max(latest_start, rhythm.in_all.first_birth);
  }
  // A loop that was never seen before follows the earlier ones, and is no part of their last round.
  std::erase_if(candidates, [&](const Candidate& one) { return rhythms_.at(one.stack).last_birth < latest_start; });
  uint64_t longest = 0;
  for (const Candidate& candidate : candidates) longest = std::max(longest, candidate.length);
  std::erase_if(candidates, [&](const Candidate& one) { return one.length <= longest / 2; });
  const std::optional<Candidate> marker = choose_marker(std::move(candidates));
  if (!marker) return std::nullopt;
  return Loop{marker->stack, marker->first_birth, marker->length / 2};
}

}  // namespace cudump::memory
