// Launches kernels that compute something, one step for each argument. Variables:
//
//   WRONG_INPUT=N  in round N of `train`, one input element is another
//   OTHER_KERNEL=1 `replaced` starts with another kernel, launched by another function
//   STALE=N        `pool` finds its memory full of bytes from this seed; with 0, of zeros
#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include "support/driver.h"
#include "support/host_kernels.h"

namespace cudump {
namespace {

constexpr size_t mebibyte = 1 << 20;
CUmodule module = nullptr;

long setting(const char* name) { return std::getenv(name) ? std::stol(std::getenv(name)) : 0; }

CUfunction kernel(const char* name) {
  CUfunction function = nullptr;
  check(cuModuleGetFunction(&function, module, name));
  return function;
}

template <class... Parameters>
void launch(const char* name, CUstream stream, Parameters... parameters) {
  std::array<void*, sizeof...(parameters) + 1> pointers{&parameters...};
  check(cuLaunchKernel(kernel(name), 4, 1, 1, 64, 1, 1, 0, stream, pointers.data(), nullptr));
}

CUdeviceptr allocate(size_t size) {
  CUdeviceptr address = 0;
  check(cuMemAlloc(&address, size));
  return address;
}

template <class T>
CUdeviceptr upload(const std::vector<T>& values, CUdeviceptr to = 0) {
  if (to == 0) to = allocate(values.size() * sizeof(T));
  check(cuMemcpyHtoD(to, values.data(), values.size() * sizeof(T)));
  return to;
}

std::vector<float> ramp(size_t count) {
  std::vector<float> values(count);
  for (size_t index = 0; index < count; ++index) values[index] = static_cast<float>(index);
  return values;
}

void print_element(CUdeviceptr address) {
  float value = 0;
  check(cuMemcpyDtoH(&value, address, sizeof value));
  std::printf("%g\n", value);
}

void scale() {
  const CUdeviceptr x = upload(ramp(256));
  for (int round = 0; round < 3; ++round) launch("scale", nullptr, x + 64, 2.0F, 100U);
  print_element(x + 64);
}

void train() {
  const CUdeviceptr x = allocate(1024);
  for (int round = 1; round <= 12; ++round) {
    std::vector<float> input = ramp(256);
    input[7] += round == setting("WRONG_INPUT") ? 1.0F : 0.0F;
    launch("scale", nullptr, upload(input, x), 3.0F, 256U);
    print_element(x + 5 * sizeof(float));
  }
}

void replaced() {
  CUdeviceptr x = upload(ramp(256));
  unsigned value = 7, count = 256;
  const CUlaunchConfig config{4, 1, 1, 64, 1, 1};
  std::array<void*, 3> parameters{&x, &value, &count};
  if (setting("OTHER_KERNEL") != 0)
    check(cuLaunchKernelEx(&config, kernel("fill"), parameters.data(), nullptr));
  else
    launch("scale", nullptr, x, 2.0F, count);
  launch("scale", nullptr, x, 3.0F, 100U);
}

void chase() {
  CUdeviceptr head = 0;
  for (int index = 1; index <= 3; ++index)
    head = upload<ListNode>({{reinterpret_cast<ListNode*>(head), static_cast<float>(index), 0}});
  const CUdeviceptr result = upload<ListNode>({{}});
  launch("chase", nullptr, Walk{0, reinterpret_cast<ListNode*>(head), reinterpret_cast<ListNode*>(result)});
  print_element(result + offsetof(ListNode, value));
}

// Through `extra`, with its pointer at an odd offset.
void packed() {
  std::array<char, 9> block{'x'};
  const CUdeviceptr out = allocate(16);
  std::memcpy(&block[1], &out, sizeof out);
  size_t size = block.size();
  std::array<void*, 5> extra{CU_LAUNCH_PARAM_BUFFER_POINTER, block.data(), CU_LAUNCH_PARAM_BUFFER_SIZE, &size};
  check(cuLaunchKernel(kernel("packed"), 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, extra.data()));
}

void tally() {
  CUdeviceptr destination = 0;
  check(cuModuleGetGlobal(&destination, nullptr, module, "destination"));
  upload<CUdeviceptr>({allocate(4)}, destination);
  for (int round = 0; round < 2; ++round) launch("tally", nullptr);
}

void shape() {
  constexpr unsigned shared = 100 << 10;
  check(cuFuncSetAttribute(kernel("shape"), CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, shared));
  std::array<CUlaunchAttribute, 2> attributes{
      {{CU_LAUNCH_ATTRIBUTE_PRIORITY}, {CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION}}};
  attributes[1].value.clusterDim = {2, 3, 1};
  const CUlaunchConfig config{4, 6, 2, 8, 4, 2, shared, nullptr, attributes.data(), attributes.size()};
  CUdeviceptr out = allocate(48);
  void* parameter = &out;
  check(cuLaunchKernelEx(&config, kernel("shape"), &parameter, nullptr));
}

// One tensor over two mappings, at an address that a new process has free.
void mapped() {
  constexpr size_t piece = 2 * mebibyte;
  CUdeviceptr base = 0;
  check(cuMemAddressReserve(&base, 4 * piece, 0, 0x200000000000, 0));
  const CUmemAllocationProp properties{CU_MEM_ALLOCATION_TYPE_PINNED, {}, {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
  for (const CUdeviceptr address : {base, base + piece}) {
    CUmemGenericAllocationHandle memory = 0;
    check(cuMemCreate(&memory, piece, &properties, 0));
    check(cuMemMap(address, piece, 0, memory, 0));
  }
  const CUmemAccessDesc access{properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  check(cuMemSetAccess(base, 2 * piece, &access, 1));
  launch("scale", nullptr, upload(ramp(256), base + piece - 512), 2.0F, 256U);
}

void large() {
  std::vector<uint32_t> noise(mebibyte);
  std::generate(noise.begin(), noise.end(), std::mt19937(1));
  const CUdeviceptr x = upload(noise);
  for (unsigned round = 1; round <= 3; ++round) launch("fill", nullptr, x, round, 16U);
}

// Tensors of a caching allocator, among bytes that no call has written.
void pool() {
  const CUdeviceptr base = allocate(mebibyte);
  std::mt19937 random(setting("STALE"));
  for (size_t at = 0; setting("STALE") != 0 && at < mebibyte; ++at)
    reinterpret_cast<unsigned char*>(base)[at] = 8 + random() % 248;
  launch("scale", nullptr, upload(ramp(4000), base + 512), 2.0F, 4000U);
  launch("fill", nullptr, base + 0x8000, 0U, 4096U);
  launch("fill", nullptr, base + 0x9000, 0x55U, 40000U);
  check(cuMemsetD8(base + 0x20000, 1, 512));
  launch("scale", nullptr, base + 512, 2.0F, 4000U);
  launch("fill", nullptr, base + 0x30000, 7U, 1001U);
}

void graph() {
  const CUdeviceptr x = upload(ramp(256)), other = upload(ramp(256));
  std::array<CUstream, 2> streams{};
  for (CUstream& stream : streams) check(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
  CUgraph captured = nullptr;
  CUgraphExec executable = nullptr;
  check(cuStreamBeginCapture(streams[0], CU_STREAM_CAPTURE_MODE_RELAXED));
  launch("scale", streams[0], x, 2.0F, 256U);
  launch("fill", streams[1], other, 1U, 4U);
  check(cuStreamEndCapture(streams[0], &captured));
  check(cuGraphInstantiate(&executable, captured, 0));
  for (int round = 0; round < 2; ++round) check(cuGraphLaunch(executable, streams[0]));
  launch("scale", streams[0], x, 2.0F, 256U);
  print_element(x + 4);
}

// Rows of a pitched allocation, a copy on the device, and one that fails.
void copies() {
  std::vector<float> host = ramp(64);
  host[setting("WRONG_INPUT")] = -1;
  const CUdeviceptr rows = allocate(4096);
  const CUDA_MEMCPY2D box{.srcMemoryType = CU_MEMORYTYPE_HOST,
                          .srcHost = &host[1],
                          .srcPitch = 32,
                          .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                          .dstDevice = rows,
                          .dstPitch = 512,
                          .WidthInBytes = 16,
                          .Height = 7};
  check(cuMemcpy2D(&box));
  check(cuMemcpyDtoD(allocate(4096), rows, 4096));
  require(cuMemcpyDtoH(nullptr, rows, 1 << 30) != CUDA_SUCCESS);
}

// Each thread has its own tensor in one allocation.
void threads() {
  const CUdeviceptr base = upload(ramp(1024));
  std::vector<std::jthread> workers;
  workers.reserve(4);
  for (size_t index = 0; index < 4; ++index)
    workers.emplace_back([=] {
      enter_primary_context();
      for (int round = 0; round < 25; ++round) launch("scale", nullptr, base + 1024 * index, 1.5F, 256U);
    });
}

// Kernels work on pinned, registered and managed memory, which the host changes between them.
void shared() {
  void* pinned = nullptr;
  CUdeviceptr managed = 0;
  alignas(4096) static std::array<float, 1024> registered;
  check(cuMemHostAlloc(&pinned, 4096, CU_MEMHOSTALLOC_DEVICEMAP));
  check(cuMemAllocManaged(&managed, 4096, CU_MEM_ATTACH_GLOBAL));
  check(cuMemHostRegister(registered.data(), sizeof registered, CU_MEMHOSTREGISTER_DEVICEMAP));
  const CUdeviceptr copy = allocate(4096);
  for (float* values : {static_cast<float*>(pinned), reinterpret_cast<float*>(managed), registered.data()}) {
    std::ranges::copy(ramp(1024), values);
    for (int round = 0; round < 2; ++round) {
      launch("scale", nullptr, values, 2.0F, 1024U);
      check(cuCtxSynchronize());
      values[3] += 1;
    }
    check(cuMemcpyAsync(copy, reinterpret_cast<CUdeviceptr>(values), 4096, nullptr));
    print_element(copy + 12);
  }
  void* on_host = nullptr;
  void* answer = static_cast<void*>(&on_host);
  auto question = CU_POINTER_ATTRIBUTE_HOST_POINTER;
  check(cuPointerGetAttributes(1, &question, &answer, copy));
  check(cuMemFreeHost(pinned));
}

// Memory comes and goes in a stream, and an event orders a second one.
void streams() {
  std::array<CUstream, 2> both{};
  CUevent event = nullptr;
  for (CUstream& stream : both) check(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
  check(cuEventCreate(&event, 0));
  for (unsigned round = 1; round <= 3; ++round) {
    CUdeviceptr x = 0;
    check(cuMemAllocAsync(&x, 1024, both[0]));
    launch("fill", both[0], x, round, 1024U);
    check(cuEventRecord(event, both[0]));
    check(cuStreamWaitEvent(both[1], event, 0));
    launch("scale", both[1], x, 2.0F, 256U);
    while (cuStreamQuery(both[1]) == CUDA_ERROR_NOT_READY) continue;
    print_element(x);
    check(cuMemFreeAsync(x, both[1]));
  }
}

// A graph copies from and to the host's stack, and its kernel is changed between launches.
void updated() {
  std::array<float, 64> input{}, output{};
  CUdeviceptr x = allocate(sizeof input);
  float factor = 2;
  unsigned count = input.size();
  std::array<void*, 3> parameters{&x, &factor, &count};
  const CUDA_KERNEL_NODE_PARAMS scaling{kernel("scale"), 1, 1, 1, 64, 1, 1, 0, parameters.data()};
  const CUDA_MEMCPY3D in{.srcMemoryType = CU_MEMORYTYPE_HOST,
                         .srcHost = input.data(),
                         .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                         .dstDevice = x,
                         .WidthInBytes = sizeof input,
                         .Height = 1,
                         .Depth = 1};
  const CUDA_MEMCPY3D out{.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                          .srcDevice = x,
                          .dstMemoryType = CU_MEMORYTYPE_HOST,
                          .dstHost = output.data(),
                          .WidthInBytes = sizeof input,
                          .Height = 1,
                          .Depth = 1};
  CUcontext context = nullptr;
  CUgraph built = nullptr;
  CUgraphExec executable = nullptr;
  std::array<CUgraphNode, 3> nodes{};
  check(cuCtxGetCurrent(&context));
  check(cuGraphCreate(&built, 0));
  check(cuGraphAddMemcpyNode(&nodes[0], built, nullptr, 0, &in, context));
  check(cuGraphAddKernelNode(&nodes[1], built, &nodes[0], 1, &scaling));
  check(cuGraphAddMemcpyNode(&nodes[2], built, &nodes[1], 1, &out, context));
  check(cuGraphInstantiate(&executable, built, 0));
  for (int round = 1; round <= 3; ++round) {
    input.fill(static_cast<float>(round));
    check(cuGraphLaunch(executable, nullptr));
    check(cuStreamSynchronize(nullptr));
    std::printf("%g\n", output[5]);
    factor += 1;
    check(cuGraphExecKernelNodeSetParams(executable, nodes[1], &scaling));
  }
}

// The host sets a flag that a kernel may be waiting for.
void flagged() {
  void* flag = nullptr;
  check(cuMemHostAlloc(&flag, sizeof(float), CU_MEMHOSTALLOC_DEVICEMAP));
  *static_cast<float*>(flag) = 0;
  launch("fill", nullptr, flag, 0U, 0U);
  *static_cast<float*>(flag) = 7;
  cuStreamQuery(nullptr);
}

void exported() {
  CUipcMemHandle handle{};
  check(cuIpcGetMemHandle(&handle, allocate(16)));
}

void die() { launch("die", nullptr, upload(ramp(4))); }

void refused() {
  CUdeviceptr out = allocate(4);
  void* parameter = &out;
  require(cuLaunchKernel(kernel("die"), 0, 1, 1, 1, 1, 1, 0, nullptr, &parameter, nullptr) != CUDA_SUCCESS);
}

}  // namespace
}  // namespace cudump

int main(int count, char** arguments) {
  using namespace cudump;
  const std::map<std::string, void (*)()> steps{
      {"scale", scale},   {"train", train},     {"replaced", replaced}, {"chase", chase},       {"packed", packed},
      {"tally", tally},   {"shape", shape},     {"mapped", mapped},     {"large", large},       {"pool", pool},
      {"graph", graph},   {"die", die},         {"copies", copies},     {"threads", threads},   {"refused", refused},
      {"shared", shared}, {"streams", streams}, {"updated", updated},   {"exported", exported}, {"flagged", flagged}};
  enter_primary_context();
  check(cuModuleLoadData(&module, host_kernels_ptx));
  for (int index = 1; index < count; ++index) steps.at(arguments[index])();
}
