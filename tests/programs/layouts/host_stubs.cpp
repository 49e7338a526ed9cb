// structs [VARIANT]: launches kernels from PTX, and has a function of the same name for each, as nvcc's programs do.
#include <array>

#include "layouts/job.h"

using cudump::check;

struct Shared {
  virtual ~Shared() = default;
  int count = 0;
};
struct Virtual : virtual Output {
  int more = 0;
};
struct Left {
  int value;
};
struct Right {
  int value;
};
struct Both : Left, Right {};

// NOLINTBEGIN(performance-unnecessary-value-param,misc-use-internal-linkage)
[[gnu::used]] void step(Job /*job*/, int /*count*/, Mode /*mode*/) {}
[[gnu::used]] static void hidden(Output /*output*/) {}  // NOLINT(misc-use-anonymous-namespace)
template <class... Parts>
void several(Parts... /*parts*/) {}
template void several(Both, Empty, Shared, Virtual);
// Neither is a stub. One has another size than its kernel, and the other only happens to have a kernel's name.
[[gnu::used]] void resized(Shape /*shape*/) {}
extern "C" [[gnu::used]] void namesake(Left /*left*/) {}
// NOLINTEND(performance-unnecessary-value-param,misc-use-internal-linkage)

namespace {

constexpr const char* ptx = R"(
.version 8.0
.target sm_90
.address_size 64
.visible .entry _Z4step3Jobi4Mode(.param .align 8 .b8 job[120], .param .u32 count, .param .u8 mode) { ret; }
.visible .entry _Z6hidden6Output(.param .align 8 .b8 output[16]) { ret; }
.visible .entry _Z7severalIJ4Both5Empty6Shared7VirtualEEvDpT_(
  .param .align 4 .b8 a[8], .param .align 1 .b8 b[1], .param .align 8 .b8 c[16], .param .align 8 .b8 d[32]) { ret; }
.visible .entry _Z7resized5Shape(.param .align 4 .b8 shape[16]) { ret; }
.visible .entry namesake(.param .align 4 .b8 left[4]) { ret; }
)";
static_assert(sizeof(Job) == 120);

template <class... Parameters>
void launch(CUmodule module, const char* name, Parameters&... parameters) {
  CUfunction function = nullptr;
  std::array<void*, sizeof...(parameters)> addresses{&parameters...};
  check(cuModuleGetFunction(&function, module, name));
  check(cuLaunchKernel(function, 1, 1, 1, 32, 1, 1, 0, nullptr, addresses.data(), nullptr));
}

}  // namespace

int main(int argc, char** argv) {
  const std::string variant = argc > 1 ? argv[1] : "";
  cudump::enter_primary_context();
  CUmodule module = nullptr;
  check(cuModuleLoadData(&module, ptx));
  Job job;
  fill(job, variant);
  int count = 3;
  launch(module, "_Z4step3Jobi4Mode", job, count, job.mode);
  if (variant == "grows") {
    launch(module, "_Z4step3Jobi4Mode", job, count, job.mode);
    job.in.shape.rows = 1 << 30;
    launch(module, "_Z4step3Jobi4Mode", job, count, job.mode);
  }
  if (variant == "others") {
    std::array<int, 8> numbers{1, 2, 3, 4, 5, 6, 7, 8};
    const Shared shared;
    launch(module, "_Z6hidden6Output", job);
    launch(module, "_Z7severalIJ4Both5Empty6Shared7VirtualEEvDpT_", numbers, numbers, numbers, numbers);
    launch(module, "_Z7resized5Shape", numbers);
    launch(module, "namesake", numbers);
  }
  return cuCtxSynchronize() == CUDA_SUCCESS ? 0 : 1;
}
