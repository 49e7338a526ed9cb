#include "analysis/check/end.h"

#include <chrono>

namespace cudump::check {

End End::of(const Process& process) {
  End end{.seen = ProcessEnding::of(process)};
  end.is_running = !end.seen && process.is_running();
  // Nothing here can see whether a process on another host is alive.
  if (end.is_running && process.host == this_host())
    end.time = std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
  if (end.seen && end.seen->time != 0) end.time = end.seen->time;
  end.is_success = end.seen && end.seen->is_program && end.seen->status == 0;
  return end;
}

}  // namespace cudump::check
