// Fits changes and calls into a number of a terminal's columns.
#pragma once

#include <string_view>

#include "analysis/diff/report/report.h"
#include "formatters/render/short_text.h"

namespace cudump::diff {

// Keeps the place where the two values part. `columns` is for both together.
Change shorten_values(Change change, size_t columns);
// Of a change from one kernel to another. They stay whole if that is all that tells them apart.
Change with_short_names(Change kernels);
// Keeps the end, which has the member's name.
std::string shorten_path(const std::string& path, size_t columns);
// Unchanged arguments go first. A run of them becomes one argument with no name.
ShownCall shorten_call(ShownCall call, size_t columns);

}  // namespace cudump::diff
