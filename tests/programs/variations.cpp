// A small job for diffs. Each argument names a way in which to do it differently.
#include <unistd.h>

#include <array>
#include <set>
#include <string>

#include "support/driver.h"

using namespace cudump;

namespace {

class Job {
 public:
  explicit Job(std::set<std::string> variations) : variations_(std::move(variations)) {}

  bool has(const char* variation) const { return variations_.contains(variation); }

  void run() {
    enter_primary_context();
    check(cuStreamCreate(&stream_, CU_STREAM_NON_BLOCKING));
    CUdeviceptr spare = 0;
    if (has("extra")) check(cuMemAlloc(&spare, buffer_size));
    check(cuMemAlloc(&source_, buffer_size));
    check(cuMemAlloc(&target_, buffer_size));
    void* address = nullptr;
    if (has("lookup")) check(cuGetProcAddress("cuMemFree", &address, CUDA_VERSION, 0, nullptr));
    copy();
    launch();
    if (has("slow")) check(cuLaunchHostFunc(stream_, [](void*) { sleep(2); }, nullptr));
    while (cuStreamQuery(stream_) == CUDA_ERROR_NOT_READY) continue;
    // The simulator runs a host function inside the call.
    check(cuLaunchHostFunc(stream_, has("hang") ? hang : [](void*) {}, nullptr));
    const char* spelling = has("spelling") ? "cuStreamSynchronize_ptsz" : "cuStreamSynchronize";
    check(find_symbol<decltype(cuStreamSynchronize)>(open_driver(), spelling)(stream_));
    cuMemAlloc(&spare, 64 * buffer_size);  // fails on a small device
    check(cuMemFree(source_));
    check(cuMemFree(target_));
  }

 private:
  static constexpr size_t buffer_size = 1 << 16;

  static void hang(void* /*unused*/) {
    std::puts("hanging");
    std::fflush(stdout);
    for (;;) pause();
  }

  void copy() const {
    CUDA_MEMCPY2D copy{};
    copy.srcMemoryType = copy.dstMemoryType = CU_MEMORYTYPE_DEVICE;
    copy.srcDevice = source_;
    copy.dstDevice = target_ + (has("offset") ? 0x100 : 0);
    copy.srcPitch = copy.dstPitch = copy.WidthInBytes = 256;
    copy.Height = has("height") ? 32 : 64;
    check(cuMemcpy2D(&copy));
  }

  // KERNEL is the kernel's symbol, and LABEL any string for the driver to see.
  void launch() {
    const char* chosen = std::getenv("KERNEL");
    const std::string name = chosen ? chosen : "step";
    const std::string ptx = ".version 8.0\n.target sm_80\n.address_size 64\n.visible .entry " + name +
                            "(.param .u64 x, .param .u32 n, .param .align 4 .b8 settings[256]) { ret; }\n";
    CUmodule module = nullptr;
    CUfunction kernel = nullptr;
    check(cuModuleLoadData(&module, ptx.c_str()));
    if (const char* label = std::getenv("LABEL")) cuModuleGetFunction(&kernel, module, label);
    check(cuModuleGetFunction(&kernel, module, name.c_str()));

    std::array<int, 64> settings{};
    if (has("all-settings")) settings.fill(7);
    for (size_t at = 0; has("every-other-setting") && at < settings.size(); at += 2) settings.at(at) = 7;
    settings[0] += has("rate") ? 2 : 1;
    settings[2] += has("beside-a-size") ? 2 : 1;
    settings[3] = 30000;                                    // makes the two look like an address
    settings[1] = has("garbage") ? getpid() | 1 << 30 : 0;  // too high for the top of an address
    unsigned count = 1000;
    std::array<void*, 3> parameters{&target_, &count, settings.data()};
    for (int step = 0; step < 100; ++step)
      check(cuLaunchKernel(kernel, has("grid") ? 8 : 4, 1, 1, 32, 1, 1, 0, stream_, parameters.data(), nullptr));
    for (int step = 0; has("long") && step < 100; ++step) check(cuCtxSynchronize());
  }

  std::set<std::string> variations_;
  CUstream stream_ = nullptr;
  CUdeviceptr source_ = 0, target_ = 0;
};

}  // namespace

int main(int argc, char** argv) {
  Job job({argv + 1, argv + argc});
  if (job.has("unrelated")) {
    int version = 0;
    for (int step = 0; step < 100; ++step) check(cuDriverGetVersion(&version));
  } else {
    job.run();
  }
}
