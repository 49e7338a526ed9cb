// storage STEP[=COUNT]...: loads and hardships for the files of a trace, one after another.
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <latch>
#include <string>
#include <thread>
#include <vector>

#include "support/driver.h"

using namespace cudump;

namespace {

constexpr const char* ptx = R"(.version 8.0
.target sm_80
.address_size 64
.visible .entry step(.param .u32 round, .param .u64 fixed, .param .u32 third) { ret; }
)";

void repeat_a_query(int count) {
  int version = 0;
  for (int call = 0; call < count; ++call) check(cuDriverGetVersion(&version));
}

// No two of these calls are alike, in whatever step.
void ask_for_new_devices(int count) {
  static int ordinal = 100;
  CUdevice device = 0;
  for (int call = 0; call < count; ++call) cuDeviceGet(&device, ordinal++);
}

// Queries that repeat, with other questions and other answers, between launches whose parameters change.
void train(int rounds) {
  CUcontext context = nullptr;
  CUmodule module = nullptr;
  CUfunction kernel = nullptr;
  enter_primary_context();
  check(cuCtxGetCurrent(&context));
  check(cuModuleLoadData(&module, ptx));
  check(cuModuleGetFunction(&kernel, module, "step"));
  for (int round = 0; round < rounds; ++round) {
    CUcontext current = nullptr;
    CUdevice device = 0;
    for (CUcontext wanted : {CUcontext{}, context}) {
      check(cuCtxSetCurrent(wanted));
      for (int repeat = 0; repeat < 2; ++repeat) check(cuCtxGetCurrent(&current));
      cuCtxGetDevice(&device);
    }
    cuDeviceGet(&device, round % 2 == 0 ? 0 : 99);
    uint64_t fixed = 0x1122334455;
    int third = round / 3;
    std::array<void*, 3> parameters{&round, &fixed, &third};
    check(cuLaunchKernel(kernel, 1 + round % 5, 1, 1, 32, 1, 1, 0, nullptr, parameters.data(), nullptr));
  }
}

void race(int /*count*/) {
  CUdeviceptr memory = 0;
  enter_primary_context();
  check(cuMemAlloc(&memory, 256));
  for (int writer = 0; writer < 2; ++writer) {
    CUstream stream = nullptr;
    check(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    check(cuMemsetD8Async(memory, 0, 256, stream));
  }
}

// All are alive at once, so each has its own lane.
void crowd(int count) {
  std::latch all_have_called(count);
  std::vector<std::jthread> threads(static_cast<size_t>(count));
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      repeat_a_query(10);
      all_have_called.arrive_and_wait();
    });
  }
}

void call_with_no_free_descriptor(int count) {
  const rlimit few{256, 256};
  require(setrlimit(RLIMIT_NOFILE, &few) == 0);
  std::vector<int> files;
  while (files.empty() || files.back() >= 0) files.push_back(open("/dev/null", O_RDONLY));
  files.pop_back();
  ask_for_new_devices(count);
  for (const int file : files) close(file);
}

void become_user(int id) { require(setgid(id) == 0 && setuid(id) == 0); }

void wait_for_input(int /*count*/) {
  std::puts("waiting");
  std::fflush(stdout);
  std::getchar();
}

struct Step {
  std::string_view name;
  void (*take)(int count);
};

constexpr std::array<Step, 8> steps{{{"repeats", repeat_a_query},
                                     {"distinct", ask_for_new_devices},
                                     {"train", train},
                                     {"race", race},
                                     {"crowd", crowd},
                                     {"no-descriptors", call_with_no_free_descriptor},
                                     {"user", become_user},
                                     {"wait", wait_for_input}}};

void take_step(const std::string& word) {
  const size_t equals = word.find('=');
  const int count = equals == std::string::npos ? 0 : std::stoi(word.substr(equals + 1));
  for (const Step& step : steps)
    if (step.name == word.substr(0, equals)) return step.take(count);
  require(false);
}

}  // namespace

int main(int argc, char** argv) {
  check(cuInit(0));
  for (int index = 1; index < argc; ++index) take_step(argv[index]);
}
