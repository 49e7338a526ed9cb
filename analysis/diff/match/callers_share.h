// The thread that starts a pool may take some of its jobs. The rest of that thread's calls are its own, and their
// order counts.
#pragma once

#include "analysis/diff/match/match.h"

namespace cudump::diff {

// How many more calls of a key the other threads have without an equal opposite them in A than in B.
using Surplus = std::unordered_map<Key, int64_t>;

// The threads that make the first call of each process.
inline bool is_caller(const Pair& pair) { return pair.a == 0 && pair.b == 0; }

// Once the other threads are aligned.
Surplus surplus_of_others(const Match& match);

// A place behind the last job that the caller has taken. Nothing if it seems to have taken none.
std::optional<Cut> cut_after_jobs(const Match& match, const Surplus& of_others);

// The calls of the caller from the first to the last that the other threads can account for. In each step,
// one may be no_item.
std::vector<std::pair<ItemIndex, ItemIndex>> callers_share(const Match& match, Surplus surplus, std::optional<Cut> cut);

}  // namespace cudump::diff
