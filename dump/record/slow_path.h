// Everything but the recording of a call: rare, under one lock, and invisible to the program.
#pragma once

#include <exception>
#include <mutex>
#include <string_view>

#include "base/undisturbed.h"
#include "formatters/quiet.h"

namespace cudump {

// Never held across a call into the driver or the loader.
std::recursive_mutex& state_lock();

// Text for the user. A closed pipe does not raise SIGPIPE.
void print_to_stderr(std::string_view text) noexcept;
void report_exception(const char* what) noexcept;

// No exception reaches the program.
template <class Work>
void guarded(const Work& work) noexcept {
  const Undisturbed program;
  const Quiet valgrind;
  try {
    work();
  } catch (const std::exception& error) {
    report_exception(error.what());
  }
}

template <class Work>
void with_lock(const Work& work) noexcept {
  guarded([&] {
    const std::lock_guard lock(state_lock());
    work();
  });
}

// For state that the child of a fork drops but cannot free, so that the program's leak checker doesn't report it.
void keep_reachable(void* state);

}  // namespace cudump
