// The driver's checkpoint calls and NVML, on files in the current folder.
//
//   state-PID   the process's CUprocessState; with no such file, it does not use CUDA
//   gpu         "FREE USED", in bytes; and "PID BYTES" for each process that NVML lists
//   fail-STEP   the step gives this error; fail-STEP-PID is for one process
//   slow-STEP   the step makes in-STEP, and then waits until this file is gone
//   steps       gets a line for each step that was taken
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <string>

namespace {

constexpr int not_initialised = 3, illegal_state = 401;
enum State { running, locked, checkpointed };

int number_in(const std::string& file, int otherwise) {
  int number = 0;
  return std::ifstream(file) >> number ? number : otherwise;
}

int take_step(const std::string& step, int pid, State from, State to) {
  const std::string name = std::to_string(pid);
  if (std::filesystem::exists("slow-" + step)) std::ofstream("in-" + step) << name;
  while (std::filesystem::exists("slow-" + step)) usleep(1000);
  const int error = number_in("fail-" + step + "-" + name, number_in("fail-" + step, 0));
  if (error != 0) return error;
  if (number_in("state-" + name, -1) != from) return illegal_state;
  std::ofstream("state-" + name) << to;
  std::ofstream("steps", std::ios::app) << step << ' ' << name << '\n';
  return 0;
}

struct NvmlProcess {
  unsigned pid;
  unsigned long long bytes, instances;
};

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int cuInit(unsigned /*flags*/) { return 0; }

int cuCheckpointProcessGetState(int pid, int* state) {
  *state = number_in("state-" + std::to_string(pid), -1);
  return *state < 0 ? not_initialised : 0;
}

int cuCheckpointProcessLock(int pid, const unsigned* milliseconds) {
  std::ofstream("timeout") << *milliseconds;
  return take_step("lock", pid, running, locked);
}
int cuCheckpointProcessCheckpoint(int pid, void* /*unused*/) {
  return take_step("checkpoint", pid, locked, checkpointed);
}
int cuCheckpointProcessRestore(int pid, void* /*unused*/) { return take_step("restore", pid, checkpointed, locked); }
int cuCheckpointProcessUnlock(int pid, void* /*unused*/) { return take_step("unlock", pid, locked, running); }

int nvmlInit_v2() { return std::filesystem::exists("gpu") ? 0 : 1; }

int nvmlDeviceGetCount_v2(unsigned* count) {
  *count = 1;
  return 0;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned /*index*/, void** /*device*/) { return 0; }

int nvmlDeviceGetMemoryInfo(void* /*device*/, unsigned long long* total_free_used) {
  std::ifstream("gpu") >> total_free_used[1] >> total_free_used[2];
  return 0;
}

int nvmlDeviceGetComputeRunningProcesses_v3(void* /*device*/, unsigned* count, NvmlProcess* processes) {
  std::ifstream gpu("gpu");
  gpu.ignore(1024, '\n');
  *count = 0;
  while (gpu >> processes[*count].pid >> processes[*count].bytes) ++*count;
  return 0;
}
}
// NOLINTEND(readability-identifier-naming)
