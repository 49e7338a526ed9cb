// What `replay --all` and `reduce` do before anything runs.
#pragma once

#include "cli/command.h"
#include "replay/whole/survey.h"

namespace cudump {

struct ReplayInput {
  replay::Script script;
  replay::Survey survey;

  // Prints each thing that cannot be replayed, and then fails.
  static Result<ReplayInput> of(Run& run, int64_t pid);
  static Option process_option(int64_t* pid) {
    return {"--process", pid, "Of a whole run with several processes that used a GPU, this one", "PID"};
  }
};

}  // namespace cudump
