// handovers ROUNDS [killed]: two streams pass memory back and forth, correctly, but any call that a trace lacks makes
// it look wrong. Its only fault is a misaligned memset every 100 rounds.
#include <cudaProfiler.h>

#include <csignal>
#include <string>

#include "support/driver.h"

using namespace cudump;

int main(int argc, char** argv) {
  require(argc >= 2);
  enter_primary_context();
  CUstream producer = nullptr, consumer = nullptr;
  CUevent event = nullptr;
  check(cuStreamCreate(&producer, CU_STREAM_NON_BLOCKING));
  check(cuStreamCreate(&consumer, CU_STREAM_NON_BLOCKING));
  check(cuEventCreate(&event, CU_EVENT_DISABLE_TIMING));
  for (int round = 0, rounds = std::stoi(argv[1]); round < rounds; ++round) {
    CUdeviceptr memory = 0;
    check(cuMemAlloc(&memory, 256));
    check(cuMemsetD8Async(memory + 128, 0, 128, producer));
    check(cuProfilerStart());
    if (round % 100 == 0) cuMemsetD32Async(memory + 2, 0, 1, producer);
    check(cuMemsetD8Async(memory, 0, 128, producer));
    check(cuProfilerStop());
    check(cuEventRecord(event, producer));
    check(cuStreamWaitEvent(consumer, event, 0));
    if (argc > 2 && round + 1 == rounds) std::raise(SIGKILL);
    check(cuProfilerStart());
    check(cuMemcpyDtoDAsync(memory, memory + 128, 128, consumer));
    check(cuMemFree(memory));
    check(cuProfilerStop());
  }
  check(cuEventDestroy(event));
  check(cuStreamDestroy(consumer));
  check(cuStreamDestroy(producer));
  check(cuDevicePrimaryCtxRelease(0));
}
