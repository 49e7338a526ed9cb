// It makes no driver call, so all that `check` knows of its work comes from the annotations.
#include "healthy/mock_nccl.h"

namespace cudump {

int ncclCommInitRank(Communicator* comm, int, UniqueId, int) {
  static uintptr_t last_handle = 0;
  last_handle += 0x1000;
  *comm = reinterpret_cast<Communicator>(last_handle);
  return 0;
}

int ncclCommGetAsyncError(Communicator, int* error) {
  *error = 0;
  return 0;
}

int ncclCommFinalize(Communicator) { return 0; }
int ncclCommDestroy(Communicator) { return 0; }
int ncclGroupStart() { return 0; }
int ncclGroupEnd() { return 0; }
int ncclAllReduce(CUdeviceptr, CUdeviceptr, size_t, int, int, Communicator, CUstream) { return 0; }
int ncclReduceScatter(CUdeviceptr, CUdeviceptr, size_t, int, int, Communicator, CUstream) { return 0; }
int ncclReduce(CUdeviceptr, CUdeviceptr, size_t, int, int, int, Communicator, CUstream) { return 0; }
int ncclAllGather(CUdeviceptr, CUdeviceptr, size_t, int, Communicator, CUstream) { return 0; }
int ncclAlltoAll(CUdeviceptr, CUdeviceptr, size_t, int, Communicator, CUstream) { return 0; }
int ncclBroadcast(CUdeviceptr, CUdeviceptr, size_t, int, int, Communicator, CUstream) { return 0; }
int ncclGather(CUdeviceptr, CUdeviceptr, size_t, int, int, Communicator, CUstream) { return 0; }
int ncclScatter(CUdeviceptr, CUdeviceptr, size_t, int, int, Communicator, CUstream) { return 0; }
int ncclSend(CUdeviceptr, size_t, int, int, Communicator, CUstream) { return 0; }
int ncclRecv(CUdeviceptr, size_t, int, int, Communicator, CUstream) { return 0; }

}  // namespace cudump
