// Work for --gpu-times. Each argument is a step; with none, the step is "each".
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <string>
#include <thread>

#include "support/driver.h"

namespace cudump {
namespace {

constexpr const char* ptx = R"(
.version 7.0
.target sm_52
.address_size 64
.visible .entry _Z6directv() { ret; }
.visible .entry _Z8in_graphv() { ret; }
)";

CUmodule module = nullptr;
size_t own_buffers = 0;

void launch(const char* name = "_Z6directv", CUstream stream = nullptr, int times = 1) {
  CUfunction kernel = nullptr;
  check(cuModuleGetFunction(&kernel, module, name));
  while (times-- > 0) check(cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, stream, nullptr, nullptr));
}

void each_type() {
  std::array<char, 4096> host{};
  CUdeviceptr memory = 0;
  CUstream stream = nullptr;
  check(cuMemAlloc(&memory, host.size()));
  check(cuStreamCreate(&stream, 0));
  check(cuMemcpyHtoD(memory, host.data(), host.size()));
  check(cuMemsetD32Async(memory, 0, 16, stream));
  launch("_Z6directv", stream);

  CUgraph graph = nullptr;
  CUgraphExec executable = nullptr;
  check(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  launch("_Z8in_graphv", stream, 2);
  check(cuMemsetD32Async(memory, 0, 16, stream));
  check(cuStreamEndCapture(stream, &graph));
  check(cuGraphInstantiate(&executable, graph, 0));
  for (int round = 0; round < 2; ++round) check(cuGraphLaunch(executable, stream));
  check(cuMemcpyDtoH(host.data(), memory, 8));
}

void on_threads() {
  CUcontext context = nullptr;
  check(cuCtxGetCurrent(&context));
  std::array<std::jthread, 4> threads;
  for (size_t index = 0; index < threads.size(); ++index)
    threads[index] = std::jthread([=] {
      check(cuCtxSetCurrent(context));
      launch(index % 2 == 0 ? "_Z6directv" : "_Z8in_graphv", nullptr, 500);
    });
}

// As a profiler does. Prints which copy it got, and how many buffers a launch filled.
void profile(const char* library) {
  void* cupti = dlopen(library, RTLD_NOW);
  if (!cupti) return static_cast<void>(std::puts("no CUPTI"));
  using Lend = void (*)(uint8_t**, size_t*, size_t*);
  using Take = void (*)(void*, uint32_t, uint8_t*, size_t, size_t);
  alignas(8) static std::array<uint8_t, 4096> buffer;
  constexpr int concurrent_kernels = 10;
  void* subscriber = nullptr;
  require(find_symbol<int(void**, void (*)(), void*)>(cupti, "cuptiSubscribe")(&subscriber, [] {}, nullptr) == 0);
  find_symbol<int(Lend, Take)>(cupti, "cuptiActivityRegisterCallbacks")(
      [](uint8_t** start, size_t* size, size_t* most) { *start = buffer.data(), *size = buffer.size(), *most = 0; },
      [](void*, uint32_t, uint8_t* start, size_t, size_t) { require(start == buffer.data()), ++own_buffers; });
  find_symbol<int(int)>(cupti, "cuptiActivityEnable")(concurrent_kernels);
  if (module) launch(), check(cuCtxSynchronize());
  auto* const flush = find_symbol<int(uint32_t)>(cupti, "cuptiActivityFlushAll");
  flush(1);
  Dl_info copy{};
  dladdr(reinterpret_cast<void*>(flush), &copy);
  std::printf("%s gave %zu buffers\n", copy.dli_fname, own_buffers);
}

void in_child(void (*work)()) {
  if (fork() == 0) {
    work();
    std::exit(0);
  }
  int status = 0;
  require(wait(&status) > 0 && status == 0);
}

// The table that the mock of CUPTI uses, which is wrapped once the program has asked for it.
void use_table() {
  CUuuid id{};
  std::string("\x69\xa2\x8e\x9f\x24\x49\x8b\x47\xb0\x30\xc5\xda\x33\x0e\xa4\xe9").copy(id.bytes, sizeof id.bytes);
  const void* table = nullptr;
  check(cuGetExportTable(&table, &id));
  static_cast<CUresult (*const*)()>(table)[1]();
}

void take_step(const std::string& step) {
  if (step == "table") return use_table();
  if (step.starts_with("profile=")) return profile(step.c_str() + step.find('=') + 1);
  if (!module) {
    enter_primary_context();
    check(cuModuleLoadData(&module, ptx));
  }
  if (step == "each") each_type();
  if (step == "launch") launch();
  if (step == "many") launch("_Z6directv", nullptr, 40000);
  if (step == "threads") on_threads();
  if (step == "fork") in_child([] { launch(); });
  for (int round = 0; step == "forks" && round < 30; ++round) in_child([] { usleep(20'000), _exit(0); });
  if (step == "sync") check(cuCtxSynchronize());
  if (step == "wait") std::puts("waiting"), std::fflush(stdout), pause();
}

}  // namespace
}  // namespace cudump

int main(int count, char** arguments) {
  if (count == 1) cudump::take_step("each");
  for (int index = 1; index < count; ++index) cudump::take_step(arguments[index]);
}
