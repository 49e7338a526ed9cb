#pragma once

#include "analysis/diff/report/report.h"

namespace cudump::diff {

// One page, with the runs side by side. It has no script and loads nothing.
std::string report_html(const Report& report);

}  // namespace cudump::diff
