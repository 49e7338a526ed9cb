// The wording that the forms of a report share.
#pragma once

#include <string_view>

#include "analysis/diff/report/report.h"

namespace cudump::diff {

inline constexpr std::string_view unrelated_warning =
    "The runs look unrelated: so little matches that the details mean little.";
inline constexpr std::string_view same_work = "The launches, copies, waits and allocations are the same.";
inline constexpr std::string_view opaque_hint =
    "These bytes may be garbage. --noise A2 learns from a second good run which vary anyway; --strict counts them all.";

std::string_view edit_name(Edit edit);
char edit_mark(Edit edit);
// "12 calls, 10 compared"
std::string size_of_run(const SideInfo& side);
// "A 12, B 14"
std::string first_place(const SummaryRow& row);
// For a row that has no path: what happened to its calls.
std::string_view fate_of_calls(const SummaryRow& row);
std::string_view topic_name(Topic topic);
// What there is to say after a row's values: ", and other values"
std::string remark_on(const WorkRow& row);
// " and 3 more", of kernels or functions
std::string other_subjects(const WorkRow& row);
// "With it, 914 look-ups, queries and loads differ: cuGetProcAddress_v2 (900), ..."
std::string sequels_line(const Report& report);
std::string other_code_line(const Report& report);
std::string placement_line(const Placement& placement);
// Is it the first difference in any call?
bool is_first_divergence(const Report& report, const Row& row);
std::string opaque_title(const Report& report);
// Each starts with the side that it is about.
std::vector<std::string> all_notices(const Report& report);
std::vector<std::string> explain(const DataDifference& first);
std::string capture_title(const DataDifference& first);
std::string verdict(const Report& report);

// One page, with the runs side by side. It has no script and loads nothing.
std::string report_html(const Report& report);

// One object on one line, with the fields of Report and "different".
std::string report_json(const Report& report);
std::string report_json(const RanksReport& report);

// For a terminal of 120 columns. What differs in the work is within the first 15 lines.
std::string report_text(const Report& report, bool color);
std::string report_text(const RanksReport& report, bool color);

}  // namespace cudump::diff
