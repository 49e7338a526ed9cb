// y = a * x + y through the CUDA driver API: the program that `make demo` traces.
#include <cuda.h>

#include <cstdio>
#include <cstdlib>
#include <vector>

namespace {

constexpr const char* saxpy_ptx = R"(
.version 7.0
.target sm_52
.address_size 64

.visible .entry saxpy(.param .u32 n, .param .f32 a, .param .u64 x, .param .u64 y)
{
  .reg .pred %past_end;
  .reg .u32 %count, %block, %width, %index;
  .reg .f32 %scale, %x_value, %y_value;
  .reg .u64 %offset, %x_address, %y_address;

  ld.param.u32 %count, [n];
  ld.param.f32 %scale, [a];
  ld.param.u64 %x_address, [x];
  ld.param.u64 %y_address, [y];
  mov.u32 %block, %ctaid.x;
  mov.u32 %width, %ntid.x;
  mov.u32 %index, %tid.x;
  mad.lo.u32 %index, %block, %width, %index;
  setp.ge.u32 %past_end, %index, %count;
  @%past_end ret;

  mul.wide.u32 %offset, %index, 4;
  add.u64 %x_address, %x_address, %offset;
  add.u64 %y_address, %y_address, %offset;
  ld.f32 %x_value, [%x_address];
  ld.f32 %y_value, [%y_address];
  fma.rn.f32 %y_value, %scale, %x_value, %y_value;
  st.f32 [%y_address], %y_value;
  ret;
}
)";

void check(CUresult result) {
  if (result == CUDA_SUCCESS) return;
  const char* name = nullptr;
  cuGetErrorName(result, &name);
  std::fprintf(stderr, "saxpy: the driver returned %s (%d)\n", name ? name : "an error", result);
  std::exit(EXIT_FAILURE);
}

CUdeviceptr upload(const std::vector<float>& values) {
  CUdeviceptr address = 0;
  check(cuMemAlloc(&address, values.size() * sizeof(float)));
  check(cuMemcpyHtoD(address, values.data(), values.size() * sizeof(float)));
  return address;
}

void run_saxpy(float a, const std::vector<float>& x, std::vector<float>& y) {
  CUmodule module = nullptr;
  CUfunction kernel = nullptr;
  CUstream stream = nullptr;
  check(cuModuleLoadData(&module, saxpy_ptx));
  check(cuModuleGetFunction(&kernel, module, "saxpy"));
  check(cuStreamCreate(&stream, CU_STREAM_DEFAULT));

  constexpr unsigned block = 256;
  auto count = static_cast<unsigned>(y.size());
  CUdeviceptr device_x = upload(x);
  CUdeviceptr device_y = upload(y);
  void* parameters[] = {&count, &a, &device_x, &device_y};
  check(cuLaunchKernel(kernel, (count + block - 1) / block, 1, 1, block, 1, 1, 0, stream, parameters, nullptr));
  check(cuStreamSynchronize(stream));
  check(cuMemcpyDtoH(y.data(), device_y, y.size() * sizeof(float)));

  check(cuMemFree(device_x));
  check(cuMemFree(device_y));
  check(cuStreamDestroy(stream));
  check(cuModuleUnload(module));
}

}  // namespace

int main() {
  CUdevice device = 0;
  CUcontext context = nullptr;
  char name[128] = {};
  check(cuInit(0));
  check(cuDeviceGet(&device, 0));
  check(cuDeviceGetName(name, sizeof name, device));
  check(cuDevicePrimaryCtxRetain(&context, device));
  check(cuCtxSetCurrent(context));

  const std::vector<float> x(1024, 2.0F);
  std::vector<float> y(1024, 1.0F);
  run_saxpy(2.5F, x, y);
  std::printf("saxpy on %s: y[0] was 1 and is now %g\n", name, y[0]);

  check(cuDevicePrimaryCtxRelease(device));
}
