#include <array>
#include <string>

#include "fixture.h"

namespace {

constexpr const char* ptx = R"(// .entry commented_out()
.version 8.0
.target sm_90
.global .align 4 .b8 table[12] = {1, 2};
.visible .entry scale(.param .u8 flag, .param .u64 .ptr.global.align 16 data, .param .align 16 .b8 options[32]) {
  ld.global.u32 %r1, [table];
  ret;
}
)";

}  // namespace

SIM_TEST("PTX gives kernels, their parameter layout and variables") {
  CUmodule module = nullptr;
  CUfunction function = nullptr;
  size_t offset = 0;
  size_t bytes = 0;
  OK(cuModuleLoadData(&module, ptx));
  FAILS(cuModuleGetFunction(&function, module, "commented_out"), NOT_FOUND);
  OK(cuModuleGetGlobal_v2(nullptr, &bytes, module, "table"));
  CHECK(bytes == 12);
  OK(cuModuleGetFunction(&function, module, "scale"));
#if CUDA_VERSION >= 12040
  OK(cuFuncGetParamInfo(function, 1, &offset, &bytes));
  CHECK(offset == 8);
  OK(cuFuncGetParamInfo(function, 2, &offset, &bytes));
  CHECK(bytes == 32);
  FAILS(cuFuncGetParamInfo(function, 3, &offset, &bytes), INVALID_VALUE);
  FAILS(cuKernelGetParamInfo(reinterpret_cast<CUkernel>(function), 0, &offset, &bytes), INVALID_HANDLE);
#endif
  CHECK(offset % 16 == 0);

  OK(cuModuleUnload(module));
  FAILS(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr), INVALID_HANDLE);
  CUfunction other = nullptr;
  OK(cuModuleLoadData(&module, ".version 8.0\r\n.entry other { ret; }"));
  OK(cuModuleGetFunction(&other, module, "other"));
  CHECK(other == function);
}

SIM_TEST("a kernel and its function are distinct, and both launch") {
  CUlibrary library = nullptr;
  CUkernel kernel = nullptr;
  CUfunction function = nullptr;
  OK(cuLibraryLoadData(&library, ptx, nullptr, nullptr, 0, nullptr, nullptr, 0));
  OK(cuLibraryGetKernel(&kernel, library, "scale"));
  OK(cuKernelGetFunction(&function, kernel));
  auto* as_function = reinterpret_cast<CUfunction>(kernel);
  CHECK(function != as_function);

  std::array<char, 48> buffer{};
  size_t bytes = buffer.size();
  std::array<void*, 3> parameters{buffer.data(), buffer.data(), buffer.data()};
  std::array<void*, 5> extra{CU_LAUNCH_PARAM_BUFFER_POINTER, buffer.data(), CU_LAUNCH_PARAM_BUFFER_SIZE, &bytes};
  OK(cuLaunchKernel(as_function, 1, 1, 1, 1024, 1, 1, 0, nullptr, parameters.data(), nullptr));
  OK(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, extra.data()));
  --bytes;
  FAILS(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, extra.data()), INVALID_VALUE);
  FAILS(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr), INVALID_VALUE);
  FAILS(cuLaunchKernel(function, 1, 1, 1, 1024, 2, 1, 0, nullptr, parameters.data(), nullptr), INVALID_VALUE);
  OK(cuLibraryUnload(library));
}

SIM_TEST("a bad image is refused, with the reason in the log") {
  CUmodule module = nullptr;
  std::array<char, 100> log{};
  std::array options{CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  std::array<void*, 2> values{log.data(), reinterpret_cast<void*>(log.size())};
  FAILS(cuModuleLoadDataEx(&module, ".version 8.0 .entry f(.param", 2, options.data(), values.data()), INVALID_PTX);
  CHECK(std::string(log.data()) == "error: malformed .entry declaration");
  CHECK(reinterpret_cast<size_t>(values[1]) == std::string(log.data()).size());
  FAILS(cuModuleLoadData(&module, ""), INVALID_IMAGE);
  FAILS(cuModuleLoad(&module, "no/such/file"), FILE_NOT_FOUND);
  const std::array<char, 64> elf_header{"\177ELF\2\1"};
  OK(cuModuleLoadData(&module, elf_header.data()));
}

SIM_TEST("the linker's output holds the kernels of all its inputs") {
  CUlinkState link = nullptr;
  OK(cuLinkCreate_v2(0, nullptr, nullptr, &link));
  for (std::string input : {ptx, ".version 8.0 .entry second() {}"}) {
    OK(cuLinkAddData_v2(link, CU_JIT_INPUT_PTX, input.data(), input.size() + 1, nullptr, 0, nullptr, nullptr));
  }
  void* image = nullptr;
  CUmodule module = nullptr;
  CUfunction function = nullptr;
  OK(cuLinkComplete(link, &image, nullptr));
  OK(cuModuleLoadData(&module, image));
  OK(cuLinkDestroy(link));
  OK(cuModuleGetFunction(&function, module, "scale"));
  OK(cuModuleGetFunction(&function, module, "second"));
}
