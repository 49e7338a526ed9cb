// The text and the page show opaque words in their likeliest type and a run of them as one change, and the work
// before the rest. JSON has each word, and the order of the runs.
#pragma once

#include "analysis/diff/report/report.h"

namespace cudump::diff {

Change for_people(const Change& change);
std::vector<Change> for_people(const std::vector<Change>& changes);
// Either the rows that follow from the work, or the others.
std::vector<SummaryRow> for_people(const std::vector<SummaryRow>& rows, bool sequels = false);

}  // namespace cudump::diff
