// call_exports NAME...: calls each driver function with zeros, in a child because some crash, and prints the outcome.
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <tuple>

#include "support/driver.h"

using namespace cudump;

namespace {

[[noreturn]] void call_with_zeros(void* function, const char* name) {
  prctl(PR_SET_DUMPABLE, 0);
  std::signal(SIGSEGV, SIG_DFL);
  alarm(20);
  // Enough for the longest argument list, handles passed by value included.
  const std::array<long, 24> zeros{};
  const auto call = [&](auto... words) { return reinterpret_cast<int (*)(decltype(words)...)>(function)(words...); };
  std::printf("%s returned %d\n", name, std::apply(call, zeros));
  std::fflush(stdout);
  _exit(0);
}

}  // namespace

int main(int argc, char** argv) {
  void* driver = open_driver();
  for (int index = 1; index < argc; ++index) {
    void* function = find_symbol<void>(driver, argv[index]);
    const pid_t child = fork();
    if (child == 0) call_with_zeros(function, argv[index]);
    int status = 0;
    require(waitpid(child, &status, 0) == child);
    if (status != 0) std::printf("%s ended with status %d\n", argv[index], status);
    std::fflush(stdout);
  }
}
