#pragma once

#include "analysis/diff/match/match.h"

namespace cudump::diff {

// Two tensors are partners from the first pair of calls that surely takes them in the same place. A later pair that
// takes one with another than its partner is changed. The match is settled, and gets both results.
void pair_tensors(Match& match, const Run& run_a);

}  // namespace cudump::diff
