// Fits printable text into a number of a terminal's columns. What is left out becomes "…".
#pragma once

#include <string_view>

#include "analysis/diff/report/report.h"

namespace cudump::diff {

size_t columns_of(std::string_view text);
std::string shorten(std::string_view text, size_t columns);
// Namespaces go first, since they say the least.
std::string shorten_kernel(std::string_view text, size_t columns);
// Keeps the place where the two values part. `columns` is for both together.
Change shorten_values(Change change, size_t columns);
// Unchanged arguments go first. A run of them becomes one argument with no name.
ShownCall shorten_call(ShownCall call, size_t columns);

}  // namespace cudump::diff
