// count_system_calls CALLS: prints how many system calls a child makes during that many driver calls.
// The child adds one for each thousand, which proves that the counting works.
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <string>

#include "support/driver.h"

using namespace cudump;

namespace {

[[noreturn]] void make_calls(int calls) {
  enter_primary_context();
  require(ptrace(PTRACE_TRACEME, 0, nullptr, nullptr) == 0);
  raise(SIGSTOP);
  CUcontext context = nullptr;
  for (int call = 0; call < calls; ++call) {
    check(cuCtxGetCurrent(&context));
    if (call % 1000 == 0) syscall(SYS_getppid);
  }
  _exit(0);
}

}  // namespace

int main(int argc, char** argv) {
  require(argc == 2);
  const pid_t child = fork();
  if (child == 0) make_calls(std::stoi(argv[1]));
  int status = 0;
  long stops = 0;
  while (waitpid(child, &status, 0) == child && WIFSTOPPED(status)) {
    require(WSTOPSIG(status) == SIGSTOP || WSTOPSIG(status) == SIGTRAP);
    ++stops;
    require(ptrace(PTRACE_SYSCALL, child, nullptr, nullptr) == 0);
  }
  require(status == 0);
  // The child stops on the way into a system call and on the way out.
  std::printf("%ld\n", stops / 2);
}
