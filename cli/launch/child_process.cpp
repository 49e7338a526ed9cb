#include "cli/launch/child_process.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>

namespace cudump {
namespace {

constexpr int signal_status_base = 128;

// Job control keeps its default, so that Ctrl-Z stops both processes and the shell sees it.
sigset_t awaited_signals() {
  sigset_t signals;
  sigfillset(&signals);
  for (const int signal : {SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT}) sigdelset(&signals, signal);
  return signals;
}

bool should_forward(const siginfo_t& info, pid_t child) {
  if (info.si_code != SI_KERNEL) return info.si_pid != child;
  // A terminal signals its whole foreground group, but tells only the session's leader of a hang-up.
  if (info.si_signo == SIGHUP) return getsid(0) == getpid();
  return info.si_signo != SIGINT && info.si_signo != SIGQUIT && info.si_signo != SIGWINCH;
}

Ending wait_forwarding_signals(pid_t child, const sigset_t& signals) {
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    siginfo_t info{};
    const int signal = sigwaitinfo(&signals, &info);
    if (signal > 0 && signal != SIGCHLD && should_forward(info, child)) kill(child, signal);
  }
  // One that came as the program ended was meant for the program.
  for (const timespec at_once{}; sigtimedwait(&signals, nullptr, &at_once) > 0;) continue;
  if (WIFSIGNALED(status))
    return {.status = signal_status_base + WTERMSIG(status), .signal = WTERMSIG(status), .pid = child};
  return {.status = WEXITSTATUS(status), .pid = child};
}

}  // namespace

tl::expected<Ending, int> run_child(const std::filesystem::path& program, std::vector<std::string> arguments,
                                    const std::function<void()>& on_start) {
  std::vector<char*> argv(arguments.size() + 1, nullptr);
  for (std::size_t index = 0; index < arguments.size(); ++index) argv[index] = arguments[index].data();

  // A successful exec closes the pipe; a failed one sends its errno through it.
  std::array<int, 2> error_pipe{};
  if (pipe2(error_pipe.data(), O_CLOEXEC) != 0) return tl::unexpected(errno);
  const auto [read_end, write_end] = error_pipe;

  const sigset_t signals = awaited_signals();
  sigset_t inherited_mask;
  sigprocmask(SIG_BLOCK, &signals, &inherited_mask);
  // While SIGCHLD is ignored, the kernel discards exit statuses.
  const auto inherited_sigchld = std::signal(SIGCHLD, SIG_DFL);

  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child == 0) {
    // SIGKILL cannot be forwarded, so the kernel is asked to.
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) raise(SIGKILL);
    std::signal(SIGCHLD, inherited_sigchld);
    sigprocmask(SIG_SETMASK, &inherited_mask, nullptr);
    execvp(program.c_str(), argv.data());
    const int error = errno;
    [[maybe_unused]] const ssize_t written = write(write_end, &error, sizeof error);
    _exit(1);
  }

  int error = child < 0 ? errno : 0;
  close(write_end);
  if (child > 0 && read(read_end, &error, sizeof error) > 0) waitpid(child, nullptr, 0);
  close(read_end);
  if (error != 0) return tl::unexpected(error);
  on_start();
  return wait_forwarding_signals(child, signals);
}

bool is_asked_to_stop() {
  sigset_t pending;
  sigpending(&pending);
  return std::ranges::any_of(std::array{SIGINT, SIGTERM, SIGQUIT},
                             [&](int signal) { return sigismember(&pending, signal) == 1; });
}

int end_like(const Ending& ending) {
  if (ending.signal != 0) {
    // A core file of cudump would overwrite the program's.
    prctl(PR_SET_DUMPABLE, 0);
    std::signal(ending.signal, SIG_DFL);
    sigset_t fatal;
    sigemptyset(&fatal);
    sigaddset(&fatal, ending.signal);
    sigprocmask(SIG_UNBLOCK, &fatal, nullptr);
    raise(ending.signal);
  }
  return ending.status;
}

}  // namespace cudump
