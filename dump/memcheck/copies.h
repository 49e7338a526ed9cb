// The host memory that a call's `reads` and `writes` effects touch.
#pragma once

#include "dump/memcheck/faults.h"
#include "dump/record/wrapper.h"

namespace cudump::memcheck {

void check_copies(const Process& process, const Wrapper& wrapper, void* args, Faults& faults);
void mark_copies(const Process& process, const Wrapper& wrapper, void* args, bool succeeded);

}  // namespace cudump::memcheck
