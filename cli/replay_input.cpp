#include "cli/replay_input.h"

namespace cudump {

Result<ReplayInput> ReplayInput::of(Run& run, int64_t pid) {
  const auto script = replay::Script::of(run, pid);
  CUDUMP_TRY(script);
  ReplayInput input{*script, replay::Survey::of(*script)};
  if (!run.gaps().empty()) return fail("the trace is not whole: {}", run.gaps().front().message);
  const std::vector<std::string>& obstacles = input.survey.obstacles;
  if (obstacles.empty()) return input;
  if (obstacles.size() == 1) return fail("the run cannot be replayed: {}", obstacles.front());
  for (const std::string& obstacle : obstacles) print_notice(obstacle);
  return fail("the run cannot be replayed, for these reasons");
}

}  // namespace cudump
