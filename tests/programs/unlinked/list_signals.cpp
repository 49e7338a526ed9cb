// Prints "ready", then the number of each signal that arrives, up to SIGRTMIN.
#include <csignal>
#include <cstdio>

int main() {
  sigset_t signals;
  sigfillset(&signals);
  sigprocmask(SIG_BLOCK, &signals, nullptr);
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  std::puts("ready");
  for (int signal = 0; sigwait(&signals, &signal) == 0 && signal != SIGRTMIN;) std::printf("%d\n", signal);
}
