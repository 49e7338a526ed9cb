// One walk over all calls of a comparison, which counts the differences and picks those that are worth describing.
#pragma once

#include "analysis/diff/comparison.h"

namespace cudump::diff {

// Where a step falls in A: at its own call, or after the call before it.
using Order = std::pair<uint32_t, uint32_t>;

// Steps that differ in one way.
struct Occurrence {
  Step first{};
  Order order;
  uint64_t count = 0;
  uint64_t varying_references = 0;  // a bit for each that is not the same in all the steps; see reference_bit()

  void add(const Step& step, Order at);
};

// By its place among a call's references that are not opaque.
constexpr uint64_t reference_bit(size_t index) { return uint64_t{1} << std::min<size_t>(index, 63); }

struct HunkDraft {
  Order order;
  std::vector<std::pair<Step, Edit>> steps;
  bool goes_on = false;
};

struct Survey {
  uint64_t same = 0, changed = 0, removed = 0, inserted = 0;
  uint64_t changed_alike = 0;  // with the same kernel, if any
  uint64_t swapped_events = 0;
  std::vector<HunkDraft> hunks;  // the first ones
  bool more_hunks = false;
  Occurrence first_result, first_work;
  // Pairs in which the same values change alike, apart from which objects they name.
  std::unordered_map<uint64_t, Occurrence> itemised;
  // All other differences, by the edit and the subjects on both sides.
  std::map<std::tuple<Edit, uint32_t, uint32_t>, Occurrence> counted;
  std::map<uint32_t, Occurrence> opaque;  // by subject; they count as the same
};

// With `opaque_counts`, a change of opaque bytes is a change.
Survey survey_calls(const Comparison& comparison, bool opaque_counts);

// Nothing if the difference is not one in the GPU's work. Which values of a pair differ may tell more.
std::optional<Topic> topic_of(const Comparison& comparison, const Step& step);

}  // namespace cudump::diff
