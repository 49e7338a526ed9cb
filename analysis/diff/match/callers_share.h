// The thread that starts a pool may take some of its jobs. The rest of that thread's calls are its own, and their
// order counts.
#pragma once

#include "analysis/diff/match/match.h"

namespace cudump::diff {

// The calls of the caller from the first to the last that the other threads can account for. In each step,
// one may be no_item.
std::vector<std::pair<ItemIndex, ItemIndex>> callers_share(const Match& match);

}  // namespace cudump::diff
