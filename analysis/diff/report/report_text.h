#pragma once

#include "analysis/diff/report/report.h"

namespace cudump::diff {

// For a terminal of 120 columns. The first difference is within the first 24 lines.
std::string report_text(const Report& report, bool color);
std::string report_text(const RanksReport& report, bool color);

}  // namespace cudump::diff
