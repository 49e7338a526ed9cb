// A comparison as a user asks for it: by paths and by text.
#pragma once

#include "analysis/diff/diff.h"

namespace cudump::diff {

struct Request {
  std::string a, b, ranks_a, ranks_b;  // An empty one of B's is that of A.
  std::vector<std::string> noise, ignored, formatters;
  Options options;

  Result<Report> compare() const;
  Result<Options> options_for(const std::vector<Run*>& runs) const;
};

}  // namespace cudump::diff
