// Launches kernels by every route. With an argument: loads that file, and then an image that is no image.
#include <array>
#include <cstring>

#include "support/driver.h"

using namespace cudump;

namespace {

constexpr const char* first_ptx = R"(.version 8.0
.target sm_80
.address_size 64
.visible .entry _Z5saxpyifPf(.param .u32 n, .param .f32 a, .param .u64 x) { ret; }
.visible .entry plain(.param .u64 x, .param .f32 k, .param .u32 n, .param .align 4 .b8 s[4]) { ret; }
.visible .entry _Z3big4Huge(.param .align 4 .b8 s[32764]) { ret; }
)";
constexpr const char* second_ptx = R"(.version 8.0
.target sm_80
.address_size 64
.visible .entry other(.param .f64 d) { ret; }
)";

CUresult launch(CUfunction function, void** parameters, void** extra = nullptr, unsigned blocks = 1) {
  return cuLaunchKernel(function, blocks, 1, 1, 32, 1, 1, 0, nullptr, parameters, extra);
}

CUfunction function_of(CUmodule module, const char* name) {
  CUfunction function = nullptr;
  check(cuModuleGetFunction(&function, module, name));
  return function;
}

struct Saxpy {
  int n = -3;
  float a = 2.5F;
  CUdeviceptr x = 0x7000;
};

void launch_saxpy(CUfunction saxpy) {
  Saxpy block;
  std::array<void*, 3> parameters{&block.n, &block.a, &block.x};
  size_t size = sizeof block;
  std::array<void*, 5> extra{CU_LAUNCH_PARAM_BUFFER_POINTER, &block, CU_LAUNCH_PARAM_BUFFER_SIZE, &size,
                             CU_LAUNCH_PARAM_END};
  check(launch(saxpy, parameters.data()));
  check(launch(saxpy, nullptr, extra.data()));
  const CUlaunchConfig config{1, 1, 1, 32, 1, 1};
  check(cuLaunchKernelEx(&config, saxpy, parameters.data(), nullptr));
  check(cuLaunchCooperativeKernel(saxpy, 1, 1, 1, 32, 1, 1, 0, nullptr, parameters.data()));

  CUgraph graph = nullptr;
  CUgraphNode node = nullptr;
  const CUDA_KERNEL_NODE_PARAMS node_parameters{saxpy, 1, 1, 1, 32, 1, 1, 0, parameters.data()};
  check(cuGraphCreate(&graph, 0));
  check(cuGraphAddKernelNode(&node, graph, nullptr, 0, &node_parameters));

  parameters[1] = reinterpret_cast<void*>(0x10);
  require(launch(saxpy, parameters.data(), nullptr, 0) != CUDA_SUCCESS);
}

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
void launch_the_old_way(CUfunction saxpy) {
  CUdeviceptr x = 0x9000;
  check(cuParamSeti(saxpy, 0, 7));
  check(cuParamSetf(saxpy, 4, 0.5F));
  check(cuParamSetv(saxpy, 8, &x, sizeof x));
  check(cuParamSetSize(saxpy, 16));
  check(cuFuncSetBlockShape(saxpy, 32, 1, 1));
  check(cuLaunchGrid(saxpy, 1, 1));
}

void launch_from_library() {
  CUlibrary library = nullptr;
  CUkernel kernel = nullptr;
  check(cuLibraryLoadData(&library, first_ptx, nullptr, nullptr, 0, nullptr, nullptr, 0));
  check(cuLibraryGetKernel(&kernel, library, "plain"));
  CUdeviceptr x = 0x8000;
  float k = 2.5F;
  unsigned n = 4096, s = 0xabc;
  std::array<void*, 4> parameters{&x, &k, &n, &s};
  check(launch(reinterpret_cast<CUfunction>(kernel), parameters.data()));
}

}  // namespace

int main(int argc, char** argv) {
  enter_primary_context();
  CUmodule module = nullptr;
  if (argc > 1) {
    check(cuModuleLoad(&module, argv[1]));
    require(cuModuleLoadData(&module, "not an image") != CUDA_SUCCESS);
    return 0;
  }
  check(cuModuleLoadData(&module, first_ptx));
  CUfunction saxpy = function_of(module, "_Z5saxpyifPf");
  launch_saxpy(saxpy);
  launch_the_old_way(saxpy);
  static std::array<char, 32764> huge{1};
  huge.back() = 2;
  void* parameter = huge.data();
  check(launch(function_of(module, "_Z3big4Huge"), &parameter));

  check(cuModuleUnload(module));
  require(launch(saxpy, &parameter) != CUDA_SUCCESS);
  check(cuModuleLoadData(&module, second_ptx));
  double d = 0.125;
  parameter = &d;
  CUfunction other = function_of(module, "other");
  check(launch(other, &parameter));
  launch_from_library();
  std::printf("%p\n", static_cast<void*>(other));
}
