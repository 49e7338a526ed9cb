#include <malloc.h>

#include <cstdio>
#include <exception>

#include "base/progress.h"
#include "base/text.h"
#include "cli/arguments.h"
#include "cli/command.h"
#include "cli/terminal.h"

namespace cudump {

void print_notice(const std::string& text) {
  Progress::erase();
  std::fputs(("cudump: " + printable(text) + "\n").c_str(), stderr);
}

namespace {

// A reader frees one block and unpacks the next. By default glibc may give that room back each time, and fault it in.
void keep_freed_memory() {
  mallopt(M_MMAP_THRESHOLD, 8 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
}

std::vector<Command> all_commands() {
  return {
      run_command(),    why_command(),   show_command(),    diff_command(),   check_command(),
      export_command(), stats_command(), modules_command(), replay_command(), reduce_command(),
      pack_command(),   hold_command(),  resume_command(),  doctor_command(),
  };
}

}  // namespace
}  // namespace cudump

int main(int argc, char** argv) {
  cudump::keep_freed_memory();
  if (cudump::is_terminal(STDERR_FILENO)) cudump::Progress::enable();
  try {
    const auto status = cudump::dispatch(cudump::all_commands(), {argv + 1, argv + argc});
    cudump::Progress::erase();
    if (status) return *status;
    cudump::print_notice(status.error());
  } catch (const std::exception& error) {
    cudump::print_notice(error.what());
  }
  return cudump::exit_trouble;
}
