// `cudump hold` and `cudump resume`: see docs/hold.md.
#pragma once

#include "hold/subject.h"

namespace cudump::hold {

struct Request {
  std::string name;    // a pid or a trace
  std::string driver;  // empty for the one that the loader finds
  unsigned seconds = 0;
  bool force = false;  // whatever memory there seems to be
  Tell tell;
};

// Each gives a line for each process. If a hold fails or is interrupted, all of them run on.
Result<std::string> hold(const Request& request);
Result<std::string> resume(const Request& request);

}  // namespace cudump::hold
