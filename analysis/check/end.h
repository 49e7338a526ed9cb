// How a process ended, as far as the trace tells.
#pragma once

#include "analysis/model/activity.h"

namespace cudump::check {

struct End {
  bool is_running = false;
  std::optional<int64_t> time = {};        // nanoseconds since 1970; for one that is running, now
  std::optional<ProcessEnding> seen = {};  // by `cudump run`
  bool is_success = false;                 // It is the program that `run` started, and its status was 0.

  static End of(const Process& process);
  static int64_t now();
};

bool is_host_fault(int signal);

// The model's state at the end of a process's calls.
struct LastState {
  const Process* process;
  std::vector<model::ThreadActivity> threads;
  model::Unended unended;
  uint64_t last_ended_launch;
};

}  // namespace cudump::check
