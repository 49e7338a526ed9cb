// Failing calls from known places. A comment after a call names its line for the tests.
#include <pthread.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <string_view>

#include "support/driver.h"

using namespace cudump;

namespace shapes {

// A store after a call keeps it from being a tail call.
thread_local volatile int sink = 0;

[[gnu::always_inline]] inline void release(CUdeviceptr address) {
  sink = cuMemFree(address);  // @free
}

[[gnu::noinline]] void tidy(int address) {
  release(address);  // @release
  sink = 0;
}

}  // namespace shapes

namespace {

volatile int rounds = 100;

void fail_once() {
  shapes::tidy(1);
  shapes::sink = 0;
}

[[gnu::noinline]] void descend(int depth) {
  depth == 0 ? fail_once() : descend(depth - 1);
  shapes::sink = 0;
}

void* repeat(void* /*unused*/) {
  for (int round = 0; round < rounds; ++round) fail_once();
  return nullptr;
}

void in_threads() {
  pthread_t threads[4];
  for (pthread_t& thread : threads) require(pthread_create(&thread, nullptr, repeat, nullptr) == 0);
  for (const pthread_t thread : threads) pthread_join(thread, nullptr);
}

// The child's call comes from the very stack that its parent has stored.
void across_fork() {
  for (volatile bool forked = false;;) {
    fail_once();
    if (forked) return;
    forked = true;
    if (fork() != 0) wait(nullptr);
  }
}

// The caller has no unwind table, and is followed by a page that cannot be read.
void from_generated_code() {
  constexpr size_t page = 4096;
  constexpr std::string_view code = "\x50\xff\xd7";  // push %rax; call *%rdi
  auto* pages = static_cast<char*>(mmap(nullptr, 2 * page, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  char* start = pages + page - code.size();
  code.copy(start, code.size());
  require(mprotect(pages, page, PROT_EXEC) == 0 && mprotect(pages + page, page, PROT_NONE) == 0);
  reinterpret_cast<void (*)(void (*)())>(start)([] {
    fail_once();
    _exit(0);
  });
}

// Each is moved to one path, so that only its content tells it from the last.
void through_plugins(char** files) {
  for (; *files; ++files) {
    require(std::rename(*files, "plugin.so") == 0);
    void* plugin = open_driver("./plugin.so");
    auto* enter = find_symbol<void(void (*)())>(plugin, "enter");
    std::printf("%p\n", reinterpret_cast<void*>(enter));
    enter(fail_once);
    dlclose(plugin);
  }
}

}  // namespace

int main(int count, char** words) {
  const std::string_view scene = count > 1 ? words[1] : "";
  enter_primary_context();
  if (scene.empty()) shapes::tidy(count);  // @main
  if (scene == "deep") descend(3 * rounds);
  if (scene == "threads") in_threads();
  if (scene == "fork") across_fork();
  if (scene == "generated") from_generated_code();
  if (scene == "plugins") through_plugins(words + 2);
  if (scene == "signal") {
    std::signal(SIGUSR1, [](int) { fail_once(); });
    std::raise(SIGUSR1);  // @raise
  }
}
