// mishaps SCENARIO: what misbehaving programs do. Calls are told apart by the ordinal that they ask for.
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csetjmp>
#include <csignal>
#include <filesystem>
#include <functional>
#include <map>
#include <thread>
#include <vector>

#include "support/driver.h"

using namespace cudump;

namespace {

void mark(int ordinal) {
  CUdevice device = 0;
  cuDeviceGet(&device, ordinal);
}

// The simulator runs a host function inside the call.
void inside_driver(void (*work)()) {
  cuLaunchHostFunc(
      nullptr, [](void* function) { reinterpret_cast<void (*)()>(function)(); }, reinterpret_cast<void*>(work));
}

void join(pid_t child) {
  int status = 0;
  require(waitpid(child, &status, 0) == child && status == 0);
}

size_t count_entries(const char* folder) { return std::distance(std::filesystem::directory_iterator(folder), {}); }

void block_one_thread() {
  static std::atomic<bool> blocked = false;
  std::thread([] {
    enter_primary_context();
    inside_driver([] {
      blocked = true;
      while (true) pause();
    });
  }).detach();
  while (!blocked) std::this_thread::yield();
  for (int call = 0; call < 20000; ++call) mark(3);
}

void fork_while_logging() {
  std::vector<std::jthread> threads(3);
  std::atomic<int> forks = 0;
  for (std::jthread& thread : threads)
    thread = std::jthread([&] {
      for (int call = 0; call < 20000; ++call) {
        mark(100 + call);
        while (forks * 1000 < call) std::this_thread::yield();
      }
    });
  for (; forks < 20; ++forks) {
    const pid_t child = fork();
    if (child == 0) {
      for (int call = 0; call < 1000; ++call) mark(3);
      _exit(0);
    }
    join(child);
  }
}

void close_everything() {
  require(chdir("/") == 0);
  const pid_t child = fork();
  if (child != 0) join(child);
  for (int descriptor = child == 0 ? 0 : 3; descriptor < 1024; ++descriptor) close(descriptor);
  for (int call = 0; call < 20000; ++call) mark(3);
  // The tracer has kept no descriptor.
  require(open("/dev/null", O_RDONLY) == (child == 0 ? 0 : 3));
  if (child == 0) _exit(0);
}

void start_short_threads() {
  const size_t descriptors = count_entries("/proc/self/fd");
  for (int thread = 0; thread < 10000; ++thread) std::thread(mark, 100 + thread).join();
  require(count_entries("/proc/self/fd") == descriptors);
}

void call_from_signals() {
  static std::atomic<int> handled = 0;
  std::signal(SIGALRM, [](int) {
    int version = 0;
    cuDriverGetVersion(&version);  // NOLINT(bugprone-signal-handler): the mishap under test
    ++handled;
  });
  int version = 0, calls = 0;
  cuDriverGetVersion(&version);
  itimerval timer{{0, 500}, {0, 500}};
  setitimer(ITIMER_REAL, &timer, nullptr);
  for (CUcontext context = nullptr; handled < 30; ++calls) cuCtxGetCurrent(&context);
  std::signal(SIGALRM, SIG_IGN);
  std::printf("%d %d\n", calls, handled + 1);
}

// Counts its finished calls in the file "count", which outlives a kill.
void count_until_killed() {
  const int file = open("count", O_RDWR | O_CREAT, 0600);
  require(ftruncate(file, sizeof(int)) == 0);
  auto* finished = static_cast<volatile int*>(mmap(nullptr, sizeof(int), PROT_WRITE, MAP_SHARED, file, 0));
  std::puts("counting");
  std::fflush(stdout);
  for (int call = 0; call < 50000; ++call) {
    mark(100 + call);
    *finished = call + 1;
  }
  while (true) pause();
}

void wait_for_input() {
  std::puts("waiting");
  std::fflush(stdout);
  inside_driver([] { std::getchar(); });
}

std::jmp_buf before_the_call;

const std::map<std::string, std::function<void()>> scenarios{
    {"kill", [] { inside_driver([] { raise(SIGKILL); }); }},
    {"fault", [] { inside_driver([] { std::signal(SIGSEGV, SIG_DFL), raise(SIGSEGV); }); }},
    {"_exit", [] { inside_driver([] { _exit(5); }); }},
    {"exit", [] { inside_driver([] { std::exit(6); }); }},
    {"exec", [] { inside_driver([] { execl("/proc/self/exe", "mishaps", "none", nullptr); }); }},
    {"none", [] {}},
    {"nest", [] { inside_driver([] { inside_driver([] { mark(3); }), mark(4); }); }},
    {"longjmp",
     [] {
       if (setjmp(before_the_call) == 0) inside_driver([] { std::longjmp(before_the_call, 1); });
       inside_driver([] {});
     }},
    {"block", block_one_thread},
    {"fork", fork_while_logging},
    {"close", close_everything},
    {"short", start_short_threads},
    {"signals", call_from_signals},
    {"count", count_until_killed},
    {"wait", wait_for_input},
};

}  // namespace

int main(int argc, char** argv) {
  require(argc == 2);
  enter_primary_context();
  mark(1);
  scenarios.at(argv[1])();
  mark(2);
}
