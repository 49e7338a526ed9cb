// Times one driver function in a loop. It needs only cuda.h to build, so it can be compiled beside the GPU.
#include <cuda.h>
#include <dlfcn.h>
#include <sched.h>

#include <algorithm>
#include <barrier>
#include <charconv>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <numeric>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

namespace {

constexpr const char* usage =
    "usage: call_cost cuCtxGetCurrent|cuEventQuery|cuLaunchKernel|tensor CALLS_PER_THREAD [THREADS]";
constexpr const char* empty_kernel_ptx = R"(
.version 7.0
.target sm_52
.address_size 64
.visible .entry empty(.param .u32 n, .param .u64 x) { ret; }
)";

[[noreturn]] void fail(const std::string& reason) {
  std::fprintf(stderr, "call_cost: %s\n", reason.c_str());
  std::_Exit(EXIT_FAILURE);
}

void check(CUresult result) {
  if (result != CUDA_SUCCESS) fail("the driver returned error " + std::to_string(result));
}

void* driver_symbol(const char* name) {
  static void* const driver = dlopen("libcuda.so.1", RTLD_NOW);
  void* symbol = driver ? dlsym(driver, name) : nullptr;
  if (!symbol) fail(dlerror());
  return symbol;
}

#define DRIVER(function) reinterpret_cast<decltype(&(function))>(driver_symbol(#function))

size_t parse_count(std::string_view text) {
  size_t count = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), count);
  if (error != std::errc{} || end != text.end() || count == 0) fail("not a positive number: " + std::string(text));
  return count;
}

template <class Call>
double nanoseconds_a_call(size_t calls, Call& call) {
  const auto start = std::chrono::steady_clock::now();
  for (size_t i = 0; i < calls; ++i) check(call());
  const std::chrono::duration<double, std::nano> elapsed = std::chrono::steady_clock::now() - start;
  return elapsed.count() / static_cast<double>(calls);
}

// See Runner.samples_in_turns.
template <class Call>
double time_in_turns(size_t calls, Call& call) {
  constexpr size_t turns = 15;
  cpu_set_t core{};
  CPU_SET(std::strtoul(std::getenv("TURN_CORE"), nullptr, 10), &core);
  sched_setaffinity(0, sizeof core, &core);
  std::ifstream before(std::getenv("TURN_FROM"));
  std::ofstream after(std::getenv("TURN_TO"));
  std::vector<double> costs;
  for (size_t turn = 0; turn <= turns + 1; ++turn) {
    before.get();
    if (turn <= turns) costs.push_back(nanoseconds_a_call(calls / turns + 1, call));
    after.put('.').flush();
  }
  std::sort(costs.begin() + 1, costs.end());
  return costs[1 + turns / 2];
}

template <class Call>
double time_loop(size_t calls, std::barrier<>& start_line, Call call) {
  if (std::getenv("TURN_FROM")) return time_in_turns(calls, call);
  constexpr size_t warm_up_calls = 2000;
  nanoseconds_a_call(std::min(calls, warm_up_calls), call);
  start_line.arrive_and_wait();
  return nanoseconds_a_call(calls, call);
}

double time_get_current(size_t calls, std::barrier<>& start_line) {
  CUcontext current = nullptr;
  return time_loop(calls, start_line, [&, get_current = DRIVER(cuCtxGetCurrent)] { return get_current(&current); });
}

double time_event_query(size_t calls, std::barrier<>& start_line) {
  CUevent event = nullptr;
  check(DRIVER(cuEventCreate)(&event, CU_EVENT_DISABLE_TIMING));
  check(DRIVER(cuEventRecord)(event, nullptr));
  check(DRIVER(cuEventSynchronize)(event));
  return time_loop(calls, start_line, [&, query = DRIVER(cuEventQuery)] { return query(event); });
}

double time_launch(size_t calls, std::barrier<>& start_line) {
  CUmodule module = nullptr;
  CUfunction kernel = nullptr;
  CUstream stream = nullptr;
  check(DRIVER(cuModuleLoadData)(&module, empty_kernel_ptx));
  check(DRIVER(cuModuleGetFunction)(&kernel, module, "empty"));
  check(DRIVER(cuStreamCreate)(&stream, CU_STREAM_NON_BLOCKING));
  unsigned count = 0;
  CUdeviceptr address = 0;
  void* parameters[] = {&count, &address};
  const double cost = time_loop(calls, start_line, [&, launch = DRIVER(cuLaunchKernel)] {
    // Real launches seldom repeat.
    ++count;
    address = 0x7f0000000000 + uint64_t{count * 2654435761U} * 256;
    return launch(kernel, 1, 1, 1, 1, 1, 1, 0, stream, parameters, nullptr);
  });
  check(DRIVER(cuStreamSynchronize)(stream));
  return cost;
}

// A birth or a death, as an allocator tells of them.
double time_tensor(size_t calls, std::barrier<>& start_line) {
  auto* const born = reinterpret_cast<void (*)(uintptr_t, size_t, int)>(dlsym(RTLD_DEFAULT, "cudump_tensor_born"));
  auto* const freed = reinterpret_cast<void (*)(uintptr_t)>(dlsym(RTLD_DEFAULT, "cudump_tensor_freed"));
  unsigned count = 0;
  return time_loop(calls, start_line, [&] {
    const uintptr_t address = 0x7f0000000000 + uint64_t{count / 2 * 2654435761U % 4096} * 512;
    if (born && count % 2 == 0) born(address, 512, 0);
    if (freed && count % 2 != 0) freed(address);
    ++count;
    return CUDA_SUCCESS;
  });
}

auto choose_timer(std::string_view function) {
  if (function == "cuCtxGetCurrent") return time_get_current;
  if (function == "cuEventQuery") return time_event_query;
  if (function == "cuLaunchKernel") return time_launch;
  if (function == "tensor") return time_tensor;
  fail(usage);
}

// Not getrusage, whose peak includes that of the process that started this one.
long peak_resident_kib() {
  std::ifstream status("/proc/self/status");
  long kib = 0;
  for (std::string word; status >> word;) {
    if (word == "VmHWM:" && status >> kib) return kib;
  }
  return kib;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 3 || argc > 4) fail(usage);
  const auto timer = choose_timer(argv[1]);
  const size_t calls = parse_count(argv[2]);
  const size_t thread_count = argc > 3 ? parse_count(argv[3]) : 1;

  CUdevice device = 0;
  CUcontext context = nullptr;
  char name[128] = {};
  check(DRIVER(cuInit)(0));
  check(DRIVER(cuDeviceGet)(&device, 0));
  check(DRIVER(cuDeviceGetName)(name, sizeof name, device));
  check(DRIVER(cuDevicePrimaryCtxRetain)(&context, device));

  std::vector<double> costs(thread_count);
  std::barrier<> start_line(static_cast<std::ptrdiff_t>(thread_count));
  std::vector<std::thread> threads;
  threads.reserve(thread_count);
  for (double& cost : costs) {
    threads.emplace_back([&] {
      check(DRIVER(cuCtxSetCurrent)(context));
      cost = timer(calls, start_line);
    });
  }
  for (std::thread& thread : threads) thread.join();

  std::printf("device %s\n", name);
  std::printf("ns_per_call %.2f\n", std::reduce(costs.begin(), costs.end()) / static_cast<double>(thread_count));
  std::printf("peak_resident_kib %ld\n", peak_resident_kib());
}
