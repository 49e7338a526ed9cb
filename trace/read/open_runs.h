#pragma once

#include <string>
#include <vector>

#include "trace/calls/job.h"
#include "trace/read/run.h"

namespace cudump {

struct RunSource {
  std::string path;
  RankChoice ranks;
};

// Opens runs that are to be compared, in the order given. A folder or a ZIP file is a trace, and the rest are logs.
// If any is a log, the traces are read as their text too, so that all have lost the same.
Result<std::vector<std::unique_ptr<Run>>> open_runs(const std::vector<RunSource>& sources,
                                                    const std::vector<std::string>& formatter_files);

}  // namespace cudump
