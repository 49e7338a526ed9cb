// Calls that need no GPU. With no handle, cuBLAS refuses a call before it reads an argument.
#include <cublasLt.h>
#include <cublas_v2.h>
#include <sys/mman.h>

static const double in_data = 0.25;

static void scalars(void) {
  float alpha = 1.5F, result = 7;
  float* const device = (float*)0x7000;
  const cuComplex complex = {1, -2};
  const unsigned short half = 0xc100;
  const int size = 4096, flags = MAP_PRIVATE | MAP_ANONYMOUS;
  const float* unreadable = mmap(NULL, size, PROT_NONE, flags, -1, 0);
  // Managed memory looks like this.
  const float* readable = mmap(NULL, size, PROT_READ, flags, -1, 0);
  cublasSscal(NULL, 1, &alpha, device, 1);
  cublasSscal(NULL, 2, unreadable, device, 1);
  cublasSscal(NULL, 3, readable, device, 1);
  cublasDscal(NULL, 4, &in_data, (double*)device, 1);
  cublasCscal(NULL, 5, &complex, (cuComplex*)device, 1);
  cublasScalEx(NULL, 6, &half, CUDA_R_16F, device, CUDA_R_16F, 1, CUDA_R_32F);
  cublasSnrm2(NULL, 7, device, 1, &result);
  cublasGemmEx(NULL, CUBLAS_OP_N, CUBLAS_OP_T, 1, 2, 3, &complex, device, CUDA_C_32F, 1, device, CUDA_C_32F, 2,
               unreadable, device, CUDA_C_32F, 1, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
}

static void descriptors(void) {
  cublasLtMatmulDesc_t matmul;
  cublasOperation_t operation = CUBLAS_OP_T;
  const cudaDataType single = CUDA_R_32F;
  const float alpha = 2;
  const void* bias = (void*)0x7000;
  size_t written;
  cublasLtMatmulDescCreate(&matmul, CUBLAS_COMPUTE_64F, CUDA_R_64F);
  cublasLtMatmulDescSetAttribute(matmul, CUBLASLT_MATMUL_DESC_TRANSA, &operation, sizeof operation);
  cublasLtMatmulDescGetAttribute(matmul, CUBLASLT_MATMUL_DESC_TRANSA, &operation, sizeof operation, &written);
  cublasLtMatmulDescSetAttribute(matmul, CUBLASLT_MATMUL_DESC_BIAS_POINTER, &bias, sizeof bias);
  cublasLtMatmul(NULL, matmul, &in_data, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL);
  cublasLtMatmulDescSetAttribute(matmul, CUBLASLT_MATMUL_DESC_SCALE_TYPE, &single, sizeof single);
  cublasLtMatmul(NULL, matmul, &alpha, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL);
  cublasLtMatmulDescDestroy(matmul);
}

int main(int count, char** arguments) {
  if (count > 1 && arguments[1][0] == 's')
    scalars();
  else
    descriptors();
}
