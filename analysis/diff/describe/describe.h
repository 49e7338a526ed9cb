// From a loaded comparison to its report.
#pragma once

#include "analysis/diff/details.h"
#include "analysis/diff/survey.h"

namespace cudump::diff {

// With `opaque_counts`, a change of opaque bytes is a change.
Report report_of(const Comparison& comparison, bool opaque_counts);
// Fills in all of the report that is about calls.
void describe_differences(const Comparison& comparison, bool opaque_counts, Report& report);

// A row of the summary, and the steps behind it. A pair with several changes is behind several rows.
struct Tally {
  SummaryRow row;
  std::vector<const Occurrence*> occurrences;  // the first one first
  std::optional<double> factor;                // from A's integer to B's, if that is one for all of them
  bool is_new_subject = false;                 // the other run has no such call at all
};

// In the order of first occurrence.
std::vector<Tally> tally_differences(const Comparison& comparison, const Survey& survey, const Details& details,
                                     bool opaque_counts);
SummaryRow summary_row(const Comparison& comparison, const Details& details, Edit edit, const Occurrence& occurrence);

// Fills in the rows on the work, and what goes with them.
void describe_work(const Comparison& comparison, const std::vector<Tally>& tallies, Report& report);
Sequels count_sequels(const std::vector<Tally>& tallies);

}  // namespace cudump::diff
