#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <thread>

#include "fixture.h"

SIM_TEST("each thread has its own stack of contexts") {
  CUcontext seen = context;
  std::thread([&] { cuCtxGetCurrent(&seen); }).join();
  CHECK(seen == nullptr);
  OK(cuCtxPopCurrent_v2(&seen));
  CHECK(seen == context);
  FAILS(cuCtxSynchronize(), INVALID_CONTEXT);
  FAILS(cuCtxPushCurrent_v2(reinterpret_cast<CUcontext>(8)), INVALID_CONTEXT);
  OK(cuCtxPushCurrent_v2(context));
  OK(cuCtxSynchronize());
}

SIM_TEST("a host function runs inside the call and may call the driver") {
  OK(cuLaunchHostFunc(
      nullptr, [](void* address) { cuMemsetD8_v2(*static_cast<CUdeviceptr*>(address), 4, 1); }, &memory));
  CHECK(byte_at(memory) == 4);
  FAILS(cuLaunchHostFunc(nullptr, nullptr, nullptr), INVALID_VALUE);
}

SIM_TEST("captured work, on a joined stream too, runs when the graph is launched") {
  CUstream first = nullptr;
  CUstream second = nullptr;
  CUevent event = nullptr;
  CUgraph graph = nullptr;
  CUgraphExec executable = nullptr;
  OK(cuStreamCreate(&first, 0));
  OK(cuStreamCreate(&second, 0));
  OK(cuEventCreate(&event, 0));
  OK(cuStreamBeginCapture_v2(first, CU_STREAM_CAPTURE_MODE_GLOBAL));
  OK(cuMemsetD8Async(memory, 6, 1, first));
  OK(cuEventRecord(event, first));
  OK(cuStreamWaitEvent(second, event, 0));
  OK(cuMemcpyDtoDAsync_v2(memory + 1, memory, 1, second));
  OK(cuEventRecord(event, second));
  OK(cuStreamWaitEvent(first, event, 0));
  OK(cuStreamEndCapture(first, &graph));
  CHECK(byte_at(memory) == 0);

  size_t count = 0;
  OK(cuGraphGetNodes(graph, nullptr, &count));
  CHECK(count == 2);
  OK(cuGraphGetRootNodes(graph, nullptr, &count));
  CHECK(count == 1);
  OK(cuGraphInstantiateWithFlags(&executable, graph, 0));
  OK(cuGraphDestroy(graph));
  OK(cuGraphLaunch(executable, second));
  CHECK(byte_at(memory + 1) == 6);
  OK(cuMemFree_v2(memory));
  FAILS(cuGraphLaunch(executable, second), INVALID_VALUE);
  OK(cuGraphExecDestroy(executable));
}

SIM_TEST("synchronising spoils a capture") {
  CUgraph graph = nullptr;
  OK(cuStreamBeginCapture_v2(CU_STREAM_PER_THREAD, CU_STREAM_CAPTURE_MODE_GLOBAL));
  FAILS(cuCtxSynchronize(), STREAM_CAPTURE_UNSUPPORTED);
  FAILS(cuStreamEndCapture(CU_STREAM_PER_THREAD, &graph), STREAM_CAPTURE_INVALIDATED);
  OK(cuCtxSynchronize());
}

SIM_TEST("a child forked while another thread calls can use the driver") {
  std::atomic<bool> stop = false;
  std::thread busy([&] {
    cuCtxSetCurrent(context);
    while (!stop) cuMemsetD8_v2(memory, 1, size);
  });
  for (int round = 0; round < 50; ++round) {
    const pid_t child = fork();
    if (child == 0) {
      alarm(10);
      _exit(cuMemsetD8_v2(memory, 2, size));
    }
    int status = -1;
    waitpid(child, &status, 0);
    CHECK(status == 0);
  }
  stop = true;
  busy.join();
}
