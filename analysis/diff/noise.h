#pragma once

#include "analysis/diff/flattener.h"

namespace cudump::diff {

// Fills in the rules' noise: what differs between `a` and the other good runs, and the garbage that goes with it.
Result<> learn_noise(Run& a, Run& b, std::span<Run* const> good_runs, Rules& rules);

}  // namespace cudump::diff
