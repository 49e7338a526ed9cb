#pragma once

#include "analysis/diff/leaves.h"

namespace cudump::diff {

// Fills in the rules' noise: what differs between `a` and the other good runs, and the garbage that goes with it.
Result<> learn_noise(RecordedRun& a, RecordedRun& b, std::span<RecordedRun* const> good_runs, Rules& rules);

}  // namespace cudump::diff
