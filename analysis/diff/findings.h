#pragma once

#include "analysis/diff/comparison.h"

namespace cudump::diff {

// Fills in the report's counts, hunks and summaries. With `opaque_counts`, a change of opaque bytes is a change.
void describe_differences(const Comparison& comparison, bool opaque_counts, Report& report);

}  // namespace cudump::diff
