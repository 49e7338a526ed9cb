// The options that leave calls out, or alter them, and Memcheck. Without any, a call pays one test of a flag.
#pragma once

#include "dump/record/wrapper.h"

namespace cudump {

[[gnu::visibility("hidden")]] extern constinit std::atomic<bool> calls_are_controlled;
extern constinit std::atomic<bool> calls_are_memchecked;

// False if the filters leave the function out. One that nothing else needs is then not wrapped, and costs nothing.
bool needs_wrapper(const std::string& name, const Wrapper* declared);
// Sets up a declared function's route. Needs the state lock.
void apply_controls(const Wrapper& wrapper);

bool is_recorded(const Wrapper& wrapper) noexcept;
// A launch that is captured needs its module, whatever the filters say.
void save_images_of_unrecorded(const Wrapper& wrapper, void* args) noexcept;
// Counts the call for each injection that waits for it, and gives the error that it is to fail with, or 0.
int injected_error(const Wrapper& wrapper) noexcept;

}  // namespace cudump
