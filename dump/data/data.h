// `run --capture` and `run --checksums`: what the rest of the library sees of them. See docs/replay.md.
#pragma once

#include "dump/record/watcher.h"

namespace cudump::data {

Watcher* make_watcher();

}  // namespace cudump::data
