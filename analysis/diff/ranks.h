// Finds the ranks of a job that depart from the others.
#pragma once

#include "analysis/diff/diff.h"

namespace cudump::diff {

using RankOpener = std::function<Result<std::unique_ptr<Run>>(uint32_t rank)>;

// Takes a comparison for each rank, with two in memory at a time. The name and the silent ranks are the caller's.
Result<RanksReport> compare_ranks(const std::set<uint32_t>& ranks, const RankOpener& open, const Options& options);

}  // namespace cudump::diff
