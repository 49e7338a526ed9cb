// allocation_loop CALLS LIVE: about CALLS correct calls, spread at random over LIVE allocations and a few streams.
#include <array>
#include <random>
#include <string>
#include <vector>

#include "tests/programs/support/driver.h"

using namespace cudump;

namespace {

constexpr size_t stream_count = 4, piece = 64, pieces = 8, calls_between_synchronisations = 100'000;
constexpr const char* ptx =
    ".version 8.0\n.target sm_80\n.address_size 64\n"
    ".visible .entry _Z3addPfS_(.param .u64 x, .param .u64 y) { ret; }\n";

class Loop {
 public:
  explicit Loop(size_t live) : buffers_(live) {
    CUmodule module = nullptr;
    check(cuModuleLoadData(&module, ptx));
    check(cuModuleGetFunction(&kernel_, module, "_Z3addPfS_"));
    check(cuEventCreate(&event_, CU_EVENT_DISABLE_TIMING));
    for (CUstream& stream : streams_) check(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    for (size_t index = 0; index < live; ++index) allocate(buffers_[index], streams_[index % stream_count]);
  }

  void run(uint64_t calls) {
    for (uint64_t synchronised = 0; calls_ < calls;) {
      step(streams_[random_() % stream_count]);
      if (calls_ - synchronised < calls_between_synchronisations) continue;
      count(cuCtxSynchronize());
      synchronised = calls_;
    }
  }

 private:
  struct Buffer {
    CUdeviceptr address = 0;
    CUstream user = nullptr;  // the latest
  };

  void count(CUresult result) { check(result), ++calls_; }

  void allocate(Buffer& buffer, CUstream stream) {
    count(cuMemAlloc(&buffer.address, piece * pieces));
    count(cuMemsetD8Async(buffer.address, 0, piece * pieces, buffer.user = stream));
  }

  // Mostly one that the stream used last. It takes any other over by an event.
  Buffer& buffer_for(CUstream stream) {
    Buffer* buffer = &buffers_[random_() % buffers_.size()];
    for (int tries = 0; tries < 6 && buffer->user != stream; ++tries) buffer = &buffers_[random_() % buffers_.size()];
    if (buffer->user != stream) {
      count(cuEventRecord(event_, buffer->user));
      count(cuStreamWaitEvent(buffer->user = stream, event_, 0));
    }
    return *buffer;
  }

  void step(CUstream stream) {
    Buffer& buffer = buffer_for(stream);
    const CUdeviceptr part = buffer.address + random_() % pieces * piece;
    switch (random_() % 8) {
      case 0: count(cuMemFree(buffer.address)); return allocate(buffer, stream);
      case 1: return count(cuMemsetD32Async(part, 0, piece / 4, stream));
      case 2: return count(cuMemcpyHtoDAsync(part, host_.data(), piece, stream));
      case 3:
      case 4: return count(cuMemcpyDtoDAsync(part, buffer_for(stream).address, piece, stream));
      default:
        std::array<void*, 2> parameters{&buffer.address, &buffer_for(stream).address};
        return count(cuLaunchKernel(kernel_, 1, 1, 1, 128, 1, 1, 0, stream, parameters.data(), nullptr));
    }
  }

  std::vector<Buffer> buffers_;
  std::array<CUstream, stream_count> streams_{};
  std::array<char, piece> host_{};
  CUfunction kernel_ = nullptr;
  CUevent event_ = nullptr;
  std::mt19937 random_{1};
  uint64_t calls_ = 0;
};

}  // namespace

int main(int argc, char** argv) {
  require(argc == 3 && std::stoull(argv[2]) > 0);
  enter_primary_context();
  Loop(std::stoull(argv[2])).run(std::stoull(argv[1]));
}
