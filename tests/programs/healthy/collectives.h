// One of four ranks. Each call is for 16 elements, and its root is rank 0.
#pragma once

#include "healthy/mock_nccl.h"
#include "healthy/scene.h"

namespace cudump {

constexpr size_t elements = 16;
constexpr int nccl_float32 = 7, nccl_sum = 0;

inline Communicator new_communicator(int rank = 0) {
  Communicator communicator = nullptr;
  ncclCommInitRank(&communicator, 4, {}, rank);
  return communicator;
}

inline void one_collective() {
  constexpr int root = 0, peer = 3;
  Communicator ranks = new_communicator(static_cast<int>(take_number("rank", root)));
  const auto type = static_cast<int>(take_number("type", nccl_float32));
  const CUdeviceptr from = written_memory(take_number("input", size)), to = new_memory(take_number("output", size));
  if (take("AllReduce")) ncclAllReduce(from, to, elements, type, nccl_sum, ranks, nullptr);
  if (take("ReduceScatter")) ncclReduceScatter(from, to, elements, type, nccl_sum, ranks, nullptr);
  if (take("Reduce")) ncclReduce(from, to, elements, type, nccl_sum, root, ranks, nullptr);
  if (take("AllGather")) ncclAllGather(from, to, elements, type, ranks, nullptr);
  if (take("AlltoAll")) ncclAlltoAll(from, to, elements, type, ranks, nullptr);
  if (take("Broadcast")) ncclBroadcast(from, to, elements, type, root, ranks, nullptr);
  if (take("Gather")) ncclGather(from, to, elements, type, root, ranks, nullptr);
  if (take("Scatter")) ncclScatter(from, to, elements, type, root, ranks, nullptr);
  if (take("Send")) ncclSend(from, elements, type, peer, ranks, nullptr);
  if (take("Recv")) ncclRecv(to, elements, type, peer, ranks, nullptr);
  if (const size_t bytes = take_number("copied", 0)) check(cuMemcpyDtoD(new_memory(), to, bytes));
}

inline void after_collective() {
  Communicator ranks = new_communicator();
  const CUdeviceptr from = written_memory(), to = new_memory();
  const auto reduce = [&](Communicator among, CUstream stream) {
    ncclAllReduce(from, to, elements, nccl_float32, nccl_sum, among, stream);
  };
  CUstream stream = new_stream();
  const bool is_grouped = take("grouped");
  if (is_grouped) ncclGroupStart();
  reduce(ranks, stream);
  // A group's work joins the stream at its end, and so behind this.
  if (take("fill-inside-group")) fill(from, stream);
  if (is_grouped) ncclGroupEnd();

  if (take("synchronised")) check(cuStreamSynchronize(stream));
  if (take("other-stream")) stream = new_stream();
  if (take("other-communicator")) ranks = new_communicator();
  if (take("reduce")) reduce(ranks, stream);
  if (take("fill-input")) fill(from, stream);
  if (take("copy-output")) check(cuMemcpyDtoDAsync(new_memory(), to, elements * sizeof(float), stream));
}

inline void poll_communicator() {
  Communicator ranks = new_communicator();
  int error = 0;
  ncclCommFinalize(ranks);
  ncclCommGetAsyncError(ranks, &error);
  ncclCommDestroy(ranks);
  if (take("after-destroy")) ncclCommGetAsyncError(ranks, &error);
}

}  // namespace cudump
