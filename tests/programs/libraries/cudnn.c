// Calls that need no GPU.
#include <cudnn.h>

static void tensors(void) {
  cudnnTensorDescriptor_t tensor;
  cudnnDataType_t type;
  const int sizes[] = {2, 3, 4, 5}, strides[] = {60, 20, 5, 1};
  int count, got_sizes[8], got_strides[8];
  const double alpha = 0.1, beta = 0;
  cudnnCreateTensorDescriptor(&tensor);
  cudnnSetTensorNdDescriptor(tensor, CUDNN_DATA_DOUBLE, 4, sizes, strides);
  cudnnGetTensorNdDescriptor(tensor, 8, &type, &count, got_sizes, got_strides);
  cudnnAddTensor(NULL, &alpha, tensor, (void*)0x7000, &beta, tensor, (void*)0x8000);
  cudnnDestroyTensorDescriptor(tensor);
}

static void backend(void) {
  cudnnBackendDescriptor_t tensor;
  const int64_t sizes[] = {2, 3, 4};
  const cudnnDataType_t type = CUDNN_DATA_HALF;
  cudnnBackendCreateDescriptor(CUDNN_BACKEND_TENSOR_DESCRIPTOR, &tensor);
  cudnnBackendSetAttribute(tensor, CUDNN_ATTR_TENSOR_DIMENSIONS, CUDNN_TYPE_INT64, 3, sizes);
  cudnnBackendSetAttribute(tensor, CUDNN_ATTR_TENSOR_DATA_TYPE, CUDNN_TYPE_DATA_TYPE, 1, &type);
  cudnnBackendDestroyDescriptor(tensor);
}

int main(int count, char** arguments) {
  if (count > 1 && arguments[1][0] == 't')
    tensors();
  else
    backend();
}
