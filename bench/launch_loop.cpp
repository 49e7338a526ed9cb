// launch_loop CALLS EVERY MODEL: about CALLS calls of a training loop, of which one in EVERY (0: none) departs from it.
// Loops of different MODEL numbers have nothing in common. Prints the number of departures.
#include <array>
#include <random>
#include <string>
#include <vector>

#include "tests/programs/support/driver.h"

using namespace cudump;

namespace {

constexpr size_t kernel_count = 40, launches_in_step = 300, pool_size = size_t{64} << 20;

struct Launch {
  CUfunction kernel;
  unsigned blocks;
  std::array<CUdeviceptr, 3> tensors;
};

std::vector<CUfunction> load_kernels(unsigned model) {
  std::vector<std::string> names;
  std::string ptx = ".version 8.0\n.target sm_80\n.address_size 64\n";
  for (size_t index = 0; index < kernel_count; ++index) {
    const std::string name = "model" + std::to_string(model) + "_layer" + std::to_string(index);
    ptx += ".visible .entry " + names.emplace_back("_Z" + std::to_string(name.size()) + name + "ifPfS_S_") +
           "(.param .u32 n, .param .f32 a, .param .u64 x, .param .u64 y, .param .u64 z) { ret; }\n";
  }
  CUmodule module = nullptr;
  check(cuModuleLoadData(&module, ptx.c_str()));
  std::vector<CUfunction> kernels(names.size());
  for (size_t index = 0; index < names.size(); ++index)
    check(cuModuleGetFunction(&kernels[index], module, names[index].c_str()));
  return kernels;
}

class Loop {
 public:
  Loop(unsigned model, uint64_t every) : every_(every) {
    const std::vector<CUfunction> kernels = load_kernels(model);
    check(cuStreamCreate(&stream_, CU_STREAM_NON_BLOCKING));
    check(cuEventCreate(&event_, CU_EVENT_DISABLE_TIMING));
    std::array<CUdeviceptr, 8> pools{};
    for (CUdeviceptr& pool : pools) check(cuMemAlloc(&pool, pool_size));
    std::mt19937 random(model);
    const auto tensor = [&] { return pools[random() % pools.size()] + random() % (pool_size / 512) * 512; };
    for (Launch& launch : step_)
      launch = {kernels[random() % kernels.size()],
                static_cast<unsigned>(1 + random() % 512),
                {tensor(), tensor(), tensor()}};
  }

  void run(uint64_t calls) {
    for (unsigned step = 0; calls_ < calls; ++step) {
      CUdeviceptr batch = 0;
      count(cuMemAlloc(&batch, host_.size()));
      count(cuMemcpyHtoDAsync(batch, host_.data(), host_.size(), stream_));
      step_.front().tensors[0] = batch;
      for (size_t index = 0; index < step_.size(); ++index) {
        // The last few are the optimiser's, whose rate changes with each step.
        launch(step_[index], index + 10 < step_.size() ? 1.0F : 1.0F / static_cast<float>(step + 1));
        if (index % 10 == 0) count(cuMemsetD32Async(step_[index].tensors[2], 0, 16, stream_));
        if (index % 30 == 0) count(cuEventRecord(event_, stream_));
      }
      count(cuStreamSynchronize(stream_));
      count(cuMemFree(batch));
    }
  }

  uint64_t departures() const { return departures_; }

 private:
  void count(CUresult result) { check(result), ++calls_; }

  // A departure is an inserted call, a removed launch or a changed one.
  void launch(Launch launch, float factor) {
    ++calls_;
    if (every_ != 0 && calls_ + every_ / 2 >= (departures_ + 1) * every_) {
      const uint64_t kind = departures_++ % 3;
      if (kind == 0) check(cuCtxSynchronize());
      if (kind == 1) return;
      if (kind == 2) ++launch.blocks;
    }
    unsigned elements = launch.blocks * 128;
    auto& [x, y, z] = launch.tensors;
    std::array<void*, 5> parameters{&elements, &factor, &x, &y, &z};
    check(cuLaunchKernel(launch.kernel, launch.blocks, 1, 1, 128, 1, 1, 0, stream_, parameters.data(), nullptr));
  }

  uint64_t every_, calls_ = 0, departures_ = 0;
  CUstream stream_ = nullptr;
  CUevent event_ = nullptr;
  std::array<Launch, launches_in_step> step_{};
  std::array<char, 4096> host_{};
};

}  // namespace

int main(int argc, char** argv) {
  require(argc == 4);
  enter_primary_context();
  Loop loop(std::stoul(argv[3]), std::stoull(argv[2]));
  loop.run(std::stoull(argv[1]));
  std::printf("%llu\n", static_cast<unsigned long long>(loop.departures()));
}
