// loops SCRIPT: each letter makes a call or two, and a number before a letter or a (group) repeats it.
#include <array>
#include <cctype>
#include <string_view>
#include <thread>
#include <vector>

#include "support/driver.h"

using namespace cudump;

namespace {

constexpr size_t size = 4096;
constexpr const char* ptx = R"(.version 8.0
.target sm_80
.address_size 64
.visible .entry _Z5scalePf(.param .u64 x) { ret; }
.visible .entry clear(.param .u64 x) { ret; }
.visible .entry =(.param .u64 x) { ret; }
)";

struct Player {
  std::vector<CUdeviceptr> buffers;
  std::vector<char> host = std::vector<char>(1 << 20);
  size_t step = 0;
  CUstream stream = nullptr;
  CUmodule module = nullptr;

  void launch(const char* name) {
    CUfunction function = nullptr;
    if (module == nullptr) check(cuModuleLoadData(&module, ptx));
    check(cuModuleGetFunction(&function, module, name));
    std::array<void*, 1> parameters{&buffers.back()};
    check(cuLaunchKernel(function, 1, 1, 1, 32, 1, 1, 0, stream, parameters.data(), nullptr));
  }

  void copy_by_address() {
    CUdeviceptr managed = 0;
    void* pinned = nullptr;
    check(cuMemAllocManaged(&managed, size, CU_MEM_ATTACH_GLOBAL));
    check(cuMemAllocHost(&pinned, size));
    check(cuMemcpy(buffers.back() + 8, reinterpret_cast<CUdeviceptr>(host.data()), 1));
    check(cuMemcpy(reinterpret_cast<CUdeviceptr>(pinned), buffers.back() + 8, 20));
    check(cuMemcpy(managed, buffers.back(), 300));
    CUDA_MEMCPY2D copy{};
    copy.srcMemoryType = copy.dstMemoryType = CU_MEMORYTYPE_DEVICE;
    copy.srcDevice = buffers.back();
    copy.dstDevice = buffers.back() + size / 2;
    copy.srcPitch = copy.dstPitch = 128;
    copy.WidthInBytes = 100;
    copy.Height = 5;
    check(cuMemcpy2D(&copy));
    require(cuMemcpyHtoD(buffers.back(), host.data(), 2 * size) != CUDA_SUCCESS);
  }

  void act(char letter) {
    CUdevice device = 0;
    switch (letter) {
      case 'a': return check(cuMemAlloc(&buffers.emplace_back(), size));
      case 'f': check(cuMemFree(buffers.back())); return buffers.pop_back();
      case 'h': return check(cuMemcpyHtoD(buffers.back() + 0x100, &host.at(++step % (host.size() / 2)), 64));
      case 'n': return check(cuMemsetD8(buffers.back(), 0, 16));
      case 'o': return check(cuMemsetD8(buffers.front(), 0, 16));
      case 'm': return check(cuMemsetD8(buffers.back() + ++step, 0, 16));
      case 's': return check(cuStreamCreate(&stream, 0));
      case 'q': cuStreamQuery(stream); return;
      case 'k': return launch("_Z5scalePf");
      case 'c': return launch("clear");
      case '=': return launch("=");
      case 'u': return copy_by_address();
      case 'e': cuDeviceGet(&device, 99); return;
      case 'x': return check(cuDeviceGet(&device, 0));
      case 'y': return check(cuDeviceGet(&device, 1));
      case 't': return std::thread([] { cuInit(0); }).join();
      default: require(false);
    }
  }

  // Plays up to the closing bracket, and gives what follows it.
  std::string_view play(std::string_view script) {
    while (!script.empty() && script.front() != ')') {
      size_t count = 0;
      for (; std::isdigit(script.front()) != 0; script.remove_prefix(1))
        count = count * 10 + static_cast<size_t>(script.front() - '0');
      const char letter = script.front();
      const std::string_view rest = script = script.substr(1);
      for (size_t round = 0; round == 0 || round < count; ++round) {
        if (letter == '(')
          script = play(rest);
        else
          act(letter);
      }
    }
    return script.substr(script.empty() ? 0 : 1);
  }
};

}  // namespace

int main(int argc, char** argv) {
  require(argc == 2);
  enter_primary_context();
  Player().play(argv[1]);
}
