// TRACE and --rank, for the commands that read one trace.
#pragma once

#include "cli/command.h"
#include "trace/trace.h"

namespace cudump {

struct TraceInput {
  std::string path, ranks;

  // Gives the command both arguments.
  Command added_to(Command command, bool required = true);
  // Fails if a chosen rank is not there, unless it `may_come_later`.
  Result<std::unique_ptr<Trace>> open(bool may_come_later = false) const;
};

}  // namespace cudump
