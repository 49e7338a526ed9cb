#include "cli/pager.h"

#include <unistd.h>

#include <cstdlib>

#include "base/progress.h"
#include "cli/launch/executable.h"

namespace cudump {

Pager::Pager(bool wanted) {
  const char* const chosen = std::getenv("PAGER");
  const char* const command = chosen ? chosen : find_program("less") ? "less" : "";
  if (!wanted || *command == '\0') return;
  // Leave if it fits on the screen, show colours, and leave the text standing.
  setenv("LESS", "FRX", 0);
  Progress::disable();
  pipe_.reset(popen(command, "we"));  // NOLINT(bugprone-command-processor): PAGER is a command line
}

int Pager::descriptor() const { return pipe_ ? fileno(pipe_.get()) : STDOUT_FILENO; }

}  // namespace cudump
