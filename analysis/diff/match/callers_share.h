// The thread that starts a pool may take some of its jobs. The rest of that thread's calls are its own, and their
// order counts.
#pragma once

#include "analysis/diff/match/match.h"

namespace cudump::diff {

// How many more calls of a key the other threads have without an equal opposite them in A than in B.
using Surplus = std::unordered_map<Key, int64_t>;

// The calls of a pair of threads from the first to the last that the other threads can account for. In each step,
// one may be no_item.
std::vector<std::pair<ItemIndex, ItemIndex>> callers_share(const Match& match, const Pair& caller, Surplus surplus);

}  // namespace cudump::diff
