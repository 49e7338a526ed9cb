#include "cli/trace_input.h"

namespace cudump {

Command TraceInput::added_to(Command command, bool required) {
  command.options.push_back({"--rank", &ranks, "Only these ranks of a job, such as 0,4-7", "LIST"});
  command.positionals.push_back(
      {"TRACE", &path, "A trace's folder or a text log, or a .zip or .tar.gz of either", required});
  return command;
}

Result<std::unique_ptr<Run>> TraceInput::open(bool follow) const {
  return RankChoice::parse(ranks).and_then([&](const RankChoice& choice) {
    return Run::open(path, {.ranks = choice, .formatters = formatters, .follow = follow});
  });
}

}  // namespace cudump
