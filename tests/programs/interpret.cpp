// interpret SCRIPT SEED: makes the calls that a script lists. The seed decides the timing, and who gets which job.
//
// A line is a word and its numbers. Objects live in numbered slots, and a pointer is a slot and an offset.
// `repeat COUNT`, `threads`, `pool WORKERS CALLER_IS_ONE` and `job` open a block, and `end` closes it.
#include <algorithm>
#include <array>
#include <chrono>
#include <fstream>
#include <random>
#include <span>
#include <sstream>
#include <string>
#include <thread>
#include <vector>

#include "support/driver.h"

using namespace cudump;

namespace {

constexpr const char* ptx = R"(.version 8.0
.target sm_80
.address_size 64
.visible .entry _Z4copyiPfS_(.param .u32 n, .param .u64 x, .param .u64 y) { ret; }
.visible .entry _Z5scaleiPfS_(.param .u32 n, .param .u64 x, .param .u64 y) { ret; }
.visible .entry unmangled(.param .u32 n, .param .u64 x, .param .u64 y) { ret; }
)";
constexpr std::array kernel_names{"_Z4copyiPfS_", "_Z5scaleiPfS_", "unmangled"};

struct Statement {
  std::string word;
  std::array<uint64_t, 8> numbers{};
  std::vector<Statement> body;
};

struct Slot {
  CUdeviceptr memory = 0;
  CUstream stream = nullptr;
  CUevent event = nullptr;
};

std::array<Slot, 4096> slots;
std::array<CUfunction, kernel_names.size()> kernels;
CUcontext context = nullptr;

std::vector<Statement> parse(std::istream& script) {
  std::vector<Statement> block;
  for (std::string line; std::getline(script, line) && line != "end";) {
    std::istringstream words(line);
    Statement next;
    words >> next.word;
    for (uint64_t& number : next.numbers) words >> number;
    if (next.word == "repeat" || next.word == "threads" || next.word == "pool" || next.word == "job")
      next.body = parse(script);
    block.push_back(std::move(next));
  }
  return block;
}

void call(const Statement& statement) {
  const auto& [word, n, body] = statement;
  const auto slot = [&](size_t at) -> Slot& { return slots.at(statement.numbers[at]); };
  const auto pointer = [&](size_t at) { return slot(at).memory + statement.numbers[at + 1]; };
  if (word == "alloc") return check(cuMemAlloc(&slot(0).memory, n[1]));
  if (word == "try_alloc") return static_cast<void>(cuMemAlloc(&slot(0).memory, n[1]));
  if (word == "free") return check(cuMemFree(slot(0).memory));
  if (word == "stream") return check(cuStreamCreate(&slot(0).stream, CU_STREAM_NON_BLOCKING));
  if (word == "destroy_stream") return check(cuStreamDestroy(slot(0).stream));
  if (word == "event") return check(cuEventCreate(&slot(0).event, CU_EVENT_DISABLE_TIMING));
  if (word == "destroy_event") return check(cuEventDestroy(slot(0).event));
  if (word == "record") return check(cuEventRecord(slot(0).event, slot(1).stream));
  if (word == "wait") return check(cuStreamWaitEvent(slot(0).stream, slot(1).event, 0));
  if (word == "sync") return check(cuStreamSynchronize(slot(0).stream));
  if (word == "copy") return check(cuMemcpyDtoDAsync(pointer(0), pointer(2), n[4], slot(5).stream));
  if (word == "set") return check(cuMemsetD32Async(pointer(0), n[2], 4, slot(3).stream));
  if (word == "upload") {
    const std::vector<char> host(n[2]);
    return check(cuMemcpyHtoD(pointer(0), host.data(), host.size()));
  }
  if (word == "launch") {
    auto count = static_cast<unsigned>(n[3]);
    CUdeviceptr x = pointer(4), y = pointer(6);
    std::array<void*, 3> parameters{&count, &x, &y};
    return check(cuLaunchKernel(kernels.at(n[0]), n[1], 1, 1, 32, 1, 1, 0, slot(2).stream, parameters.data(), nullptr));
  }
  require(word == "poll_stream" || word == "poll_event");
  CUresult answer = CUDA_ERROR_NOT_READY;
  while (answer == CUDA_ERROR_NOT_READY)
    answer = word == "poll_stream" ? cuStreamQuery(slot(0).stream) : cuEventQuery(slot(0).event);
  check(answer);
}

void run(const std::vector<Statement>& block, std::mt19937& random);

// Each job has a thread of its own, or goes to any worker of a pool. A worker without jobs makes no call.
void run_jobs(const Statement& statement, std::mt19937& random) {
  const bool is_pool = statement.word == "pool";
  std::vector<std::vector<const Statement*>> queues(is_pool ? statement.numbers[0] : statement.body.size());
  for (size_t job = 0; job < statement.body.size(); ++job)
    queues[is_pool ? random() % queues.size() : job].push_back(&statement.body[job]);
  std::shuffle(queues.begin(), queues.end(), random);
  std::vector<std::jthread> workers;
  const bool caller_helps = is_pool && statement.numbers[1] != 0;
  for (const auto& queue : std::span(queues).subspan(caller_helps)) {
    if (queue.empty()) continue;
    workers.emplace_back([&queue, seed = random()] {
      std::mt19937 own(seed);
      check(cuCtxSetCurrent(context));
      for (const Statement* job : queue) run(job->body, own);
    });
  }
  if (caller_helps)
    for (const Statement* job : queues.front()) run(job->body, random);
}

void run(const std::vector<Statement>& block, std::mt19937& random) {
  for (const Statement& statement : block) {
    if (random() % 16 == 0) std::this_thread::sleep_for(std::chrono::microseconds(random() % 50));
    if (statement.word == "repeat")
      for (uint64_t round = 0; round < statement.numbers[0]; ++round) run(statement.body, random);
    else if (statement.word == "threads" || statement.word == "pool")
      run_jobs(statement, random);
    else
      call(statement);
  }
}

}  // namespace

int main(int argc, char** argv) {
  require(argc == 3);
  std::ifstream script(argv[1]);
  require(script.is_open());
  std::mt19937 random(std::stoul(argv[2]));
  enter_primary_context();
  check(cuCtxGetCurrent(&context));
  CUmodule module = nullptr;
  check(cuModuleLoadData(&module, ptx));
  for (size_t index = 0; index < kernels.size(); ++index)
    check(cuModuleGetFunction(&kernels[index], module, kernel_names[index]));
  run(parse(script), random);
}
