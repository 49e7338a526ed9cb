// Sets the calls of two threads opposite each other, with the GPU's work as the frame for the rest.
#pragma once

#include "analysis/diff/match/align.h"
#include "analysis/diff/side.h"

namespace cudump::diff {

// Calls of one subject that stand opposite each other.
struct Stretch {
  size_t a, b, count;
};

// In order. Libraries make many queries for each launch, which must not decide which launch is which.
std::vector<Stretch> align_work_first(std::span<const Key> a, std::span<const Key> b, const Subjects& subjects);

// Pairs what lies between the stretches: a launch with the one that replaces it, and other calls by their function.
// A pair of launches may be `out_of_order` with calls that do no work.
void pair_replacements(std::span<const Key> a, std::span<const Key> b, const Subjects& subjects,
                       const std::vector<Stretch>& stretches,
                       const std::function<void(size_t a, size_t b, bool out_of_order)>& join);

}  // namespace cudump::diff
