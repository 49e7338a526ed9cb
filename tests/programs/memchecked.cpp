// For Valgrind and support/unseen_driver.cpp. With an argument, each call has one fault; without, it is the nearest
// correct call.
#include <sys/mman.h>
#include <valgrind/memcheck.h>

#include <array>
#include <cstring>
#include <vector>

#include "support/driver.h"

using namespace cudump;

namespace {

bool faulty = false;
CUdeviceptr device = 0;

template <class T>
void forget(T& value) {
  VALGRIND_MAKE_MEM_UNDEFINED(&value, sizeof(T));  // NOLINT(bugprone-sizeof-expression): T may be a pointer
}

template <class T>
void spoil(T& value) {
  if (faulty) forget(value);
}

// A heap block that is one byte short if the call is to be faulty.
std::vector<char> block_of(size_t size) { return std::vector<char>(size - faulty); }

CUdeviceptr unified(const void* address) { return reinterpret_cast<CUdeviceptr>(address); }

// Prints + for each defined byte, and . for any other.
template <class T>
void show(const char* name, const T& value) {
  std::array<char, sizeof value> bits{};
  require(VALGRIND_GET_VBITS(&value, bits.data(), sizeof value) == 1);
  for (char& byte : bits) byte = byte == 0 ? '+' : '.';
  std::printf("%s %.*s\n", name, static_cast<int>(bits.size()), bits.data());
}

// Two rows of three bytes, from the second byte of rows of five. All that the copy ignores is undefined.
template <class Copy>
Copy rows_of(void* host, bool to_host) {
  Copy copy{};
  copy.WidthInBytes = 3;
  copy.Height = 2;
  copy.srcPitch = copy.dstPitch = 5;
  copy.srcXInBytes = copy.dstXInBytes = 1;
  copy.srcMemoryType = to_host ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_HOST;
  copy.dstMemoryType = to_host ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
  copy.srcHost = copy.dstHost = host;
  copy.srcDevice = copy.dstDevice = device;
  forget(to_host ? copy.dstDevice : copy.srcDevice);
  forget(copy.srcArray);
  forget(copy.dstArray);
  return copy;
}

void pass_arguments() {
  std::array<char, 8> bytes{};
  size_t size = bytes.size();
  spoil(size);
  check(cuMemcpyHtoD(device, bytes.data(), size));

  CUDA_ARRAY_DESCRIPTOR descriptor{4, 4, CU_AD_FORMAT_FLOAT, 1};
  spoil(descriptor.Height);
  CUarray array = nullptr;
  check(cuArrayCreate(&array, &descriptor));

  check(cuDeviceGetName(block_of(16).data(), 16, 0));

  std::array<CUgraphNode, 2> nodes{};
  size_t count = nodes.size();
  spoil(count);
  check(cuGraphGetNodes(nullptr, nodes.data(), &count));
  forget(count);
  check(cuGraphGetNodes(nullptr, nullptr, &count));

  auto* kernel = reinterpret_cast<CUfunction>(0x1000);
  check(cuModuleGetFunction(&kernel, nullptr, "_Z5scalei6Padded"));
  int factor = 2;
  std::array<char, 8> padded{};
  spoil(factor);
  forget(padded[1]);
  std::array<void*, 2> parameters{&factor, &padded};
  check(cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, parameters.data(), nullptr));
}

// As in a runtime library, all the calls of a function come from one place.
[[gnu::noinline]] void download(void* to, size_t size) { check(cuMemcpyDtoH(to, device, size)); }

void pass_buffers() {
  std::array<char, 10> bytes{};
  for (const int gap : {0, 4, 5, 9}) forget(bytes[gap]);
  spoil(bytes[8]);
  // Memcheck shows one error for each place, and so does cudump.
  const volatile int rounds = 3;  // not to be unrolled
  for (int round = 0; round < rounds; ++round) check(cuMemcpyHtoD(device, &bytes[6], 3));
  check(cuMemcpyHtoD(device, block_of(64).data(), 64));
  download(block_of(64).data(), 64);
  download(block_of(32).data(), 32);
  check(cuMemcpy(device, unified(&bytes[6]), 3));

  const auto rows = rows_of<CUDA_MEMCPY2D>(bytes.data(), false);
  check(cuMemcpy2D(&rows));

  auto block = block_of(24);
  auto layers = rows_of<CUDA_MEMCPY3D>(block.data(), true);
  layers.Depth = 2;
  layers.srcHeight = layers.dstHeight = 3;
  check(cuMemcpy3D(&layers));

  // A captured copy reads nothing yet.
  auto* const stream = reinterpret_cast<CUstream>(0x2000);
  CUgraph graph = nullptr;
  check(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  check(cuMemcpyHtoDAsync(device, bytes.data(), bytes.size(), stream));
  check(cuStreamEndCapture(stream, &graph));
  check(cuMemcpyHtoDAsync(device, &bytes[6], 3, stream));

#if CUDA_VERSION >= 13000
  std::array<CUdeviceptr, 2> to{device, device}, from{unified(&bytes[1]), unified(&bytes[6])};
  std::array<size_t, 2> sizes{3, 3};
  check(cuMemcpyBatchAsync(to.data(), from.data(), sizes.data(), 2, nullptr, nullptr, 0, stream));
#endif
}

void show_what_is_written() {
  int count = 0;
  forget(count);
  check(cuDeviceGetCount(&count));
  show("count", count);

  std::array<char, 6> name{"GPU"};
  forget(name);
  check(cuDeviceGetName(name.data(), name.size(), 0));
  show("name", name);

  CUDA_ARRAY_DESCRIPTOR descriptor{};
  forget(descriptor);
  check(cuArrayGetDescriptor(&descriptor, nullptr));
  show("field", descriptor.NumChannels);

  std::array<char, 10> bytes{};
  forget(bytes);
  require(cuMemcpyAtoH(bytes.data(), nullptr, 0, bytes.size()) != CUDA_SUCCESS);
  show("failed", bytes);
  check(cuMemcpyDtoH(&bytes[1], device, 2));
  check(cuMemcpy(unified(&bytes[5]), device, 4));
  show("linear", bytes);

  forget(bytes);
  const auto rows = rows_of<CUDA_MEMCPY2D>(bytes.data(), true);
  check(cuMemcpy2D(&rows));
  show("rows", bytes);
}

}  // namespace

int main(int argc, char** /*argv*/) {
  faulty = argc > 1;
  // As the real driver reserves device addresses.
  device = unified(mmap(nullptr, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  pass_arguments();
  pass_buffers();
  show_what_is_written();
}
