// A part of NCCL 2's interface. Its header comes with no toolkit.
#pragma once

#include <cuda.h>

#include <array>

namespace cudump {

using Communicator = struct OpaqueCommunicator*;
using UniqueId = std::array<char, 128>;

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
int ncclCommInitRank(Communicator* comm, int nranks, UniqueId id, int rank);
int ncclCommFinalize(Communicator comm);
int ncclCommGetAsyncError(Communicator comm, int* error);
int ncclCommDestroy(Communicator comm);
int ncclGroupStart();
int ncclGroupEnd();

int ncclAllReduce(CUdeviceptr from, CUdeviceptr to, size_t count, int type, int op, Communicator, CUstream);
int ncclReduceScatter(CUdeviceptr from, CUdeviceptr to, size_t count, int type, int op, Communicator, CUstream);
int ncclReduce(CUdeviceptr from, CUdeviceptr to, size_t count, int type, int op, int root, Communicator, CUstream);
int ncclAllGather(CUdeviceptr from, CUdeviceptr to, size_t count, int type, Communicator, CUstream);
int ncclAlltoAll(CUdeviceptr from, CUdeviceptr to, size_t count, int type, Communicator, CUstream);
int ncclBroadcast(CUdeviceptr from, CUdeviceptr to, size_t count, int type, int root, Communicator, CUstream);
int ncclGather(CUdeviceptr from, CUdeviceptr to, size_t count, int type, int root, Communicator, CUstream);
int ncclScatter(CUdeviceptr from, CUdeviceptr to, size_t count, int type, int root, Communicator, CUstream);
int ncclSend(CUdeviceptr from, size_t count, int type, int peer, Communicator, CUstream);
int ncclRecv(CUdeviceptr to, size_t count, int type, int peer, Communicator, CUstream);
}
// NOLINTEND(readability-identifier-naming)

}  // namespace cudump
