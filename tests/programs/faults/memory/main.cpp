// Programs that misuse memory or handles, each with a corrected twin. They run on the simulator and on a GPU.
//   memory_faults --list           a line "CASE ID" for each case, where ID is what `cudump check` finds, or "-"
//   memory_faults CASE bad|good
// A case without an ID has only a good form, unless it is named in-kernel-*: a fault that no API trace shows.
#include <algorithm>
#include <string_view>

#include "cases.h"
#include "kernels.h"

namespace cudump {
namespace {

bool is_bad_form = false;

Cases all_cases() {
  Cases all = range_cases();
  for (const Cases& more : {lifetime_cases(), work_cases()}) all.insert(all.end(), more.begin(), more.end());
  return all;
}

int run(const std::function<void()>& body) {
  enter_primary_context();
  body();
  attempt(cuDevicePrimaryCtxRelease(0));
  return 0;
}

}  // namespace

bool attempt(CUresult result, std::source_location where) {
  if (!is_bad_form) check(result, where);
  return result == CUDA_SUCCESS;
}

char* host() {
  alignas(4096) static std::array<char, 1 << 16> bytes;
  return bytes.data();
}

CUcontext current_context() {
  CUcontext context = nullptr;
  check(cuCtxGetCurrent(&context));
  return context;
}

Context::Context() {
#if CUDA_VERSION >= 13000
  check(cuCtxCreate(&handle_, nullptr, 0, 0));
#else
  check(cuCtxCreate(&handle_, 0, 0));
#endif
}

Graph::Graph(CUstream stream, const std::function<void()>& captured) {
  check(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  captured();
  attempt(cuStreamEndCapture(stream, &handle_));
}

void Executable::run(CUstream stream) const {
  if (handle_ && attempt(cuGraphLaunch(handle_, stream))) attempt(cuStreamSynchronize(stream));
}

Module::Module() { check(cuModuleLoadData(&handle_, kernels_ptx)); }

CUfunction Module::operator[](const char* name) const {
  CUfunction function = nullptr;
  check(cuModuleGetFunction(&function, handle_, name));
  return function;
}

CUDA_MEMCPY2D upload_rows(CUdeviceptr to, size_t pitch, size_t width, size_t rows) {
  CUDA_MEMCPY2D rectangle{};
  rectangle.srcMemoryType = CU_MEMORYTYPE_HOST;
  rectangle.srcHost = host();
  rectangle.srcPitch = rectangle.WidthInBytes = width;
  rectangle.dstMemoryType = CU_MEMORYTYPE_DEVICE;
  rectangle.dstDevice = to;
  rectangle.dstPitch = pitch;
  rectangle.Height = rows;
  return rectangle;
}

CUDA_MEMCPY3D upload_layers(CUdeviceptr to, size_t pitch, size_t height, std::array<size_t, 3> extent) {
  CUDA_MEMCPY3D box{};
  box.srcMemoryType = CU_MEMORYTYPE_HOST;
  box.srcHost = host();
  box.srcPitch = box.WidthInBytes = extent[0];
  box.srcHeight = box.Height = extent[1];
  box.Depth = extent[2];
  box.dstMemoryType = CU_MEMORYTYPE_DEVICE;
  box.dstDevice = to;
  box.dstPitch = pitch;
  box.dstHeight = height;
  return box;
}

CUresult add_memset(CUgraph graph, const CUDA_MEMSET_NODE_PARAMS& rows) {
  CUgraphNode node = nullptr;
  return cuGraphAddMemsetNode(&node, graph, nullptr, 0, &rows, current_context());
}

}  // namespace cudump

int main(int count, char** values) {
  using namespace cudump;
  const std::string_view name = count > 1 ? values[1] : "";
  const std::string_view form = count == 3 ? values[2] : "";
  if (name == "--export") return run(export_memory);
  const Cases cases = all_cases();
  if (name == "--list") {
    for (const Case& each : cases) std::printf("%s %s\n", each.name.c_str(), each.id.c_str());
    return 0;
  }
  const auto chosen = std::ranges::find(cases, name, &Case::name);
  if (chosen == cases.end() || (form != "bad" && form != "good")) {
    std::fputs("usage: memory_faults --list | CASE bad|good\n", stderr);
    return 2;
  }
  is_bad_form = form == "bad";
  return run([&] { chosen->run(is_bad_form ? 1 : 0); });
}
