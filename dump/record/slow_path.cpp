#include "dump/record/slow_path.h"

#include <unistd.h>

#include <csignal>

#include "base/files.h"

namespace cudump {

std::recursive_mutex& state_lock() {
  static std::recursive_mutex lock;
  return lock;
}

void print_to_stderr(std::string_view text) noexcept {
  if (text.empty()) return;
  const Undisturbed program;
  sigset_t raised, old_mask, pending;
  sigemptyset(&raised);
  sigaddset(&raised, SIGPIPE);
  sigaddset(&raised, SIGXFSZ);
  pthread_sigmask(SIG_BLOCK, &raised, &old_mask);
  sigpending(&pending);
  if (!write_all(STDERR_FILENO, text) && (errno == EPIPE || errno == EFBIG)) {
    const int ours = errno == EPIPE ? SIGPIPE : SIGXFSZ;
    const timespec at_once{};
    sigemptyset(&raised);
    sigaddset(&raised, ours);
    if (!sigismember(&pending, ours)) sigtimedwait(&raised, nullptr, &at_once);
  }
  pthread_sigmask(SIG_SETMASK, &old_mask, nullptr);
}

void report_exception(const char* what) noexcept {
  for (const char* part : {"cudump: warning: the trace may be incomplete: ", what, "\n"}) print_to_stderr(part);
}

void keep_reachable(void* state) {
  struct Link {
    void* state;
    Link* next;
  };
  static Link* volatile kept = nullptr;
  if (state) kept = new Link{state, kept};
}

}  // namespace cudump
