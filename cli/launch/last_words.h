// What `run` adds to a trace once its program has ended.
#pragma once

#include "cli/launch/child_process.h"
#include "cli/launch/output_folder.h"
#include "cli/launch/packing.h"

namespace cudump {

// Stores how each process has ended, and what only this machine can tell of it.
Result<> write_epilogue(const OutputFolder& folder, const std::string& token, const Packing::Outcome& outcome,
                        const Ending& ending);

}  // namespace cudump
