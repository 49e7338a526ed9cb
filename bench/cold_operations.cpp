// The driver calls of PyTorch's elementwise operations, with the caches swept between them. footprint.py loads it.
#include <valgrind/callgrind.h>

#include <array>
#include <string>
#include <vector>

#include "tests/programs/support/driver.h"
#include "tests/programs/support/mock_tables.h"

using namespace cudump;

namespace {

constexpr size_t kernel_count = 8, pool_size = size_t{1} << 20;
constexpr Word runtime_key = 0x1230;

class Operations {
 public:
  Operations() {
    enter_primary_context();
    load_kernels();
    check(cuMemAlloc(&pool_, pool_size));
    const void* table = nullptr;
    check(cuGetExportTable(&table, reinterpret_cast<const CUuuid*>(context_storage_id.data())));
    storage_ = static_cast<const ContextStorage*>(table);
    check(storage_->put(nullptr, runtime_key, 1, nullptr));
  }

  void ask() const {
    unsigned flags = 0;
    int is_active = 0;
    check(cuDevicePrimaryCtxGetState(0, &flags, &is_active));
    CUdevice device = 0;
    for (int time = 0; time < 3; ++time) check(cuCtxGetDevice(&device));
    Word value = 0;
    check(storage_->get(&value, nullptr, runtime_key));
  }

  void launch(unsigned number) const {
    unsigned elements = 16 + number % 7;
    std::array functor{1.0F / static_cast<float>(number + 1), 1.0F};
    std::array<CUdeviceptr, 3> tensors{pool_ + size_t{number} * 512 % pool_size, pool_, pool_ + 512};
    std::array<void*, 3> parameters{&elements, &functor, &tensors};
    check(cuLaunchKernel(kernels_[number % kernel_count], 1, 1, 1, 128, 1, 1, 0, nullptr, parameters.data(), nullptr));
  }

 private:
  struct ContextStorage {
    CUresult (*put)(CUcontext, Word, Word, void*);
    void* remove;
    CUresult (*get)(Word*, CUcontext, Word);
  };

  void load_kernels() {
    std::string ptx = ".version 8.0\n.target sm_80\n.address_size 64\n";
    const auto name_of = [](size_t index) { return "elementwise" + std::to_string(index); };
    for (size_t index = 0; index < kernel_count; ++index)
      ptx += ".visible .entry " + name_of(index) +
             "(.param .u32 n, .param .align 4 .b8 functor[8], .param .align 8 .b8 tensors[24]) { ret; }\n";
    CUmodule module = nullptr;
    check(cuModuleLoadData(&module, ptx.c_str()));
    for (size_t index = 0; index < kernel_count; ++index)
      check(cuModuleGetFunction(&kernels_[index], module, name_of(index).c_str()));
  }

  std::array<CUfunction, kernel_count> kernels_{};
  CUdeviceptr pool_ = 0;
  const ContextStorage* storage_ = nullptr;
};

void sweep(const std::vector<char>& clutter, size_t stride) {
  for (size_t at = 0; at < clutter.size(); at += stride) *static_cast<const volatile char*>(&clutter[at]);
}

}  // namespace

// Callgrind counts the last `counted` operations. A sweep reads `lines` lines of `line_size` bytes.
extern "C" void run_operations(unsigned counted, size_t lines, size_t line_size) {
  constexpr unsigned warming = 3000;  // until the lane has a chunk of full size
  const Operations operations;
  const std::vector<char> clutter(lines * line_size);
  for (unsigned number = 0; number < warming + counted; ++number) {
    if (number == warming / 2) CALLGRIND_START_INSTRUMENTATION;
    if (number == warming) CALLGRIND_ZERO_STATS;
    sweep(clutter, line_size);
    CALLGRIND_TOGGLE_COLLECT;
    operations.ask();
    operations.launch(number);
    CALLGRIND_TOGGLE_COLLECT;
  }
}
