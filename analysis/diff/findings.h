#pragma once

#include "analysis/diff/comparison.h"

namespace cudump::diff {

// Fills in the report's counts, hunks and summaries. With `opaque_counts`, a change of opaque bytes is a change.
void describe_differences(const Comparison& comparison, bool opaque_counts, Report& report);
// Adds the values that differ to the noise.
void learn_noise(const Comparison& comparison, std::unordered_set<uint64_t>& noisy);

}  // namespace cudump::diff
