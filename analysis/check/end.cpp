#include "analysis/check/end.h"

#include <chrono>
#include <csignal>

namespace cudump::check {

int64_t End::now() { return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count(); }

bool is_host_fault(int signal) { return signal == SIGSEGV || signal == SIGBUS || signal == SIGILL || signal == SIGFPE; }

End End::of(const Process& process) {
  End end{.seen = ProcessEnding::of(process)};
  end.is_running = !end.seen && process.is_running();
  // Nothing here can see whether a process on another host is alive.
  if (end.is_running && process.host == this_host()) end.time = now();
  // A process that has crashed may have spent long on its core file.
  if (end.seen && end.seen->time != 0 && !is_host_fault(end.seen->signal)) end.time = end.seen->time;
  end.is_success = end.seen && end.seen->is_program && end.seen->status == 0;
  return end;
}

}  // namespace cudump::check
