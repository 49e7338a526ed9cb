#pragma once

#include "analysis/diff/report/report.h"

namespace cudump::diff {

// One object on one line, with the fields of Report and "different".
std::string report_json(const Report& report);
std::string report_json(const RanksReport& report);

}  // namespace cudump::diff
