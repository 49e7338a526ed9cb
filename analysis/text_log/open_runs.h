#pragma once

#include <string>
#include <vector>

#include "analysis/recorded_run.h"

namespace cudump {

// Opens runs that are to be compared, in the order given. A folder is a trace; a file or a pipe is a text log.
// If any is a log, the traces are read as their text too, so that all have lost the same.
Result<std::vector<std::unique_ptr<RecordedRun>>> open_runs(const std::vector<std::string>& paths,
                                                            const std::vector<std::string>& formatter_files);

}  // namespace cudump
