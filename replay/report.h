// The lines that `cudump replay` prints.
#pragma once

#include "replay/replay.h"

namespace cudump::replay {

std::string describe_launch(const Capture& capture, size_t number);
std::string describe_buffers(const Capture& capture);
std::string describe_outcome(const Capture& capture, const Outcome& outcome, const Options& options);

}  // namespace cudump::replay
