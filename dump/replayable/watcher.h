#pragma once

#include "dump/record/watcher.h"

namespace cudump::replayable {

// For `run --replayable`: saves what the host gives the GPU, and hashes what comes back.
Watcher* make_watcher();

}  // namespace cudump::replayable
