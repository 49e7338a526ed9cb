// As much of the CUDA runtime as a launch with <<<>>> needs. NVIDIA's own refuses the simulator.
#include <map>

#include "support/driver.h"

namespace {

struct Extent {
  unsigned x, y, z;
};

struct Registered {
  const void* image;
  const char* name;
};

std::map<const void*, Registered>& registered() {
  static std::map<const void*, Registered> by_stub;
  return by_stub;
}

Extent pushed_grid, pushed_block;

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming,misc-use-internal-linkage)
extern "C" {

void* __cudaRegisterFatBinary(void* image) { return image; }
void __cudaRegisterFatBinaryEnd() {}
void __cudaUnregisterFatBinary() {}
void __cudaRegisterVar() {}
char __cudaInitModule() { return 1; }

void __cudaRegisterFunction(const void* image, const void* stub, const char* name) {
  registered()[stub] = {image, name};
}

unsigned __cudaPushCallConfiguration(Extent grid, Extent block) {
  pushed_grid = grid;
  pushed_block = block;
  return 0;
}

int __cudaPopCallConfiguration(Extent* grid, Extent* block) {
  *grid = pushed_grid;
  *block = pushed_block;
  return 0;
}

int __cudaGetKernel(const void** kernel, const void* stub) {
  *kernel = stub;
  return 0;
}

int cudaLaunchKernel(const void* stub, Extent grid, Extent block, void** parameters) {
  CUlibrary library = nullptr;
  CUkernel kernel = nullptr;
  const auto [image, name] = registered().at(stub);
  cudump::check(cuLibraryLoadData(&library, image, nullptr, nullptr, 0, nullptr, nullptr, 0));
  cudump::check(cuLibraryGetKernel(&kernel, library, name));
  return cuLaunchKernel(reinterpret_cast<CUfunction>(kernel), grid.x, grid.y, grid.z, block.x, block.y, block.z, 0,
                        nullptr, parameters, nullptr);
}

int __cudaLaunchKernel(const void* stub, Extent grid, Extent block, void** parameters) {
  return cudaLaunchKernel(stub, grid, block, parameters);
}
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming,misc-use-internal-linkage)
