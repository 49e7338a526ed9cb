#pragma once

#include "analysis/diff/diff.h"

namespace cudump::diff {

// Adds FUNCTION or FUNCTION:ARGUMENT[.field] to what is left out. Fails, with the nearest name, if no run knows it.
Result<> add_ignored(const std::string& text, std::span<Run* const> runs, Options& options);

}  // namespace cudump::diff
