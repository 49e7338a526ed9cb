// TRACE and --rank, for the commands that read one trace.
#pragma once

#include "cli/command.h"
#include "trace/read/run.h"

namespace cudump {

struct TraceInput {
  std::string path, ranks;

  std::vector<std::string> formatters;

  // Gives the command TRACE and --rank.
  Command added_to(Command command, bool required = true);
  Option formatters_option() { return {"--formatters", &formatters, "Overrides: a TOML file or a plug-in", "FILE"}; }
  Result<std::unique_ptr<Run>> open(bool follow = false) const;
};

}  // namespace cudump
