// Compares the checksums of calls that have been paired.
#pragma once

#include "analysis/diff/comparison.h"

namespace cudump::diff {

struct DataSurvey {
  DataReport report;  // with no row yet
  std::optional<Step> first;
};

DataSurvey survey_data(const Comparison& comparison, bool opaque_counts);
// Adds the calls of A whose data differs.
void add_noisy_data(const Comparison& comparison, std::unordered_set<uint32_t>& calls);

}  // namespace cudump::diff
