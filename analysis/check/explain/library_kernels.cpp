// Kernels that are known by their names.
#include <algorithm>

#include "analysis/check/explain/explain.h"
#include "base/text.h"

namespace cudump::check {

bool is_library_kernel(const Kernel& kernel, bool is_in_python) {
  constexpr std::string_view starts =
      // NVIDIA's libraries
      "cub:: thrust:: cutlass cublas cudnn cusparse cusolver nccl nvjet sm7 sm8 sm9 sm1 volta_ turing_ ampere_ gemv "
      "sgemm dgemm hgemm cgemm zgemm scal_kernel axpy_kernel dot_kernel nrm2_kernel trsm_ getrf_ "
      "gemm splitK magma implicit_convolve nchwToNhwc nhwcToNchw regular_fft vector_fft std::enable_if "
      // PyTorch, CuPy and XLA
      "at:: at_cuda_detail:: c10:: fmha_ flash pytorch_flash:: triton_poi_ triton_red_ triton_per_ triton_tem_ cupy_ "
      "loop_ input_ wrapped_ fusion";
  const std::string_view name = kernel.signature;
  // PyTorch has many, and the extensions that users write have few.
  if (is_in_python && name.starts_with("(anonymous namespace)::")) return true;
  return std::ranges::any_of(split(starts, ' '), [&](std::string_view start) { return name.starts_with(start); });
}

bool waits_for_peers(const Kernel& kernel) { return kernel.signature.starts_with("nccl"); }

}  // namespace cudump::check
