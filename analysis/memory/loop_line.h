// Tensors are made deep inside a model, but it is a line of the loop that keeps them.
#pragma once

#include <map>

#include "formatters/render/origin.h"

namespace cudump::memory {

// `weights` has all the Python stacks of a loop's body. They part in the function that has the loop. This gives the
// line there which has more than half of the weight, and its caller; or nothing.
Origin heaviest_loop_line(const Process& process, const std::map<uint32_t, uint64_t>& weights);

}  // namespace cudump::memory
