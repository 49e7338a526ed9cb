// Tells Valgrind's Memcheck what a call reads and writes: see docs/valgrind.md.
#pragma once

#include "dump/record/wrapper.h"

namespace cudump::memcheck {

// False under Valgrind's other tools.
bool is_running() noexcept;

// Both are called with reports switched off, and leave them off.
void check_call(const Wrapper& wrapper, void* args) noexcept;
void mark_written(const Wrapper& wrapper, void* args, bool succeeded) noexcept;

}  // namespace cudump::memcheck
