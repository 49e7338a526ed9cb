// What orders work on two streams, and what only seems to.
#include <unistd.h>

#include <array>
#include <atomic>
#include <thread>

#include "order_faults/scene.h"

// What CUDA_API_PER_THREAD_DEFAULT_STREAM makes of these names.
extern "C" decltype(cuMemsetD8Async) cuMemsetD8Async_ptsz;
extern "C" decltype(cuMemsetD8) cuMemsetD8_v2_ptds;
extern "C" decltype(cuStreamSynchronize) cuStreamSynchronize_ptsz;

namespace cudump {
namespace {

constexpr size_t size = Scene::size;

template <class Query>
void poll(Query query) {
  CUresult answer = CUDA_SUCCESS;
  while ((answer = query()) == CUDA_ERROR_NOT_READY) usleep(1000);
  check(answer);
}

// Each half runs in a thread of its own. The first lives on, since its stream ends with it.
void in_two_threads(Scene& s, const std::function<void()>& first, const std::function<void()>& second) {
  first();
  std::thread([&] {
    check(cuCtxSetCurrent(s.primary));
    second();
    check(cuCtxSynchronize());
  }).join();
}

CUdeviceptr allocate_on(CUstream stream) {
  CUdeviceptr memory = 0;
  check(cuMemAllocAsync(&memory, size, stream));
  return memory;
}

// Two contexts copy their own memory to the same pinned buffer. `between` starts in the first.
void across_contexts(Scene& s, CUstream first, const std::function<void(CUcontext, CUstream)>& between) {
  CUcontext context = s.new_context();
  CUstream second = first ? s.new_stream() : nullptr;
  const CUdeviceptr source = s.new_memory();
  s.enter(s.primary);
  check(cuMemcpyDtoHAsync(s.pinned, s.data, size, first));
  between(context, second);
  s.enter(context);
  check(cuMemcpyDtoHAsync(s.pinned, source, size, second));
}

}  // namespace

std::vector<Case> ordering_cases() {
  return {
      {"event-wait", "race",
       [](Scene& s) {
         s.write(s.a);
         check(cuEventRecord(s.event, s.a));
         if (s.good) check(cuStreamWaitEvent(s.b, s.event, 0));
         s.read(s.b);
       }},
      {"event-recorded-early", "race",
       [](Scene& s) {
         if (s.good) s.write(s.a);
         check(cuEventRecord(s.event, s.a));
         if (s.bad) s.write(s.a);
         check(cuStreamWaitEvent(s.b, s.event, 0));
         s.read(s.b);
       }},
      {"event-recorded-after-wait", "race",
       [](Scene& s) {
         s.write(s.a);
         if (s.good) check(cuEventRecord(s.event, s.a));
         check(cuStreamWaitEvent(s.b, s.event, 0));
         if (s.bad) check(cuEventRecord(s.event, s.a));
         s.read(s.b);
       }},
      {"event-recorded-again", "race",
       [](Scene& s) {
         CUstream idle = s.new_stream();
         s.write(s.a);
         check(cuEventRecord(s.event, s.a));
         if (s.bad) check(cuEventRecord(s.event, idle));
         check(cuStreamWaitEvent(s.b, s.event, 0));
         if (s.good) check(cuEventRecord(s.event, idle));
         s.read(s.b);
       }},
      {"event-destroyed-after-wait", "-",
       [](Scene& s) {
         CUevent event = nullptr;
         check(cuEventCreate(&event, CU_EVENT_DISABLE_TIMING));
         s.write(s.a);
         check(cuEventRecord(event, s.a));
         check(cuStreamWaitEvent(s.b, event, 0));
         check(cuEventDestroy(event));
         s.read(s.b);
       }},
      {"wait-the-wrong-way", "race",
       [](Scene& s) {
         s.write(s.a);
         s.bad ? s.order(s.b, s.a) : s.order(s.a, s.b);
         s.read(s.b);
       }},
      {"event-chain", "race",
       [](Scene& s) {
         CUstream middle = s.new_stream();
         s.write(s.a);
         if (s.good) s.order(s.a, middle);
         s.order(middle, s.b);
         if (s.bad) s.order(s.a, middle);
         s.read(s.b);
       }},
      {"stream-synchronise", "race",
       [](Scene& s) {
         s.write(s.a);
         check(cuStreamSynchronize(s.bad ? s.b : s.a));
         s.read(s.b);
       }},
      {"synchronise-a-follower", "race",
       [](Scene& s) {
         CUstream follower = s.new_stream();
         s.write(s.a);
         if (s.good) s.order(s.a, follower);
         check(cuStreamSynchronize(follower));
         s.read(s.b);
       }},
      {"event-synchronise", "race",
       [](Scene& s) {
         s.write(s.a, 0, 100);
         check(cuEventRecord(s.event, s.a));
         s.write(s.a, 100, 100);
         check(cuEventSynchronize(s.event));
         s.read(s.b, 0, s.bad ? 101 : 100);
       }},
      {"context-synchronise", "race",
       [](Scene& s) {
         s.write(s.a);
         if (s.good) check(cuCtxSynchronize());
         s.read(s.b);
       }},
      {"stream-query", "race",
       [](Scene& s) {
         s.write(s.a);
         if (s.good) poll([&] { return cuStreamQuery(s.a); });
         s.read(s.b);
       }},
      {"stream-not-ready", "race",
       [](Scene& s) {
         s.stall(s.a);
         s.write(s.a);
         s.bad ? void(cuStreamQuery(s.a)) : poll([&] { return cuStreamQuery(s.a); });
         s.read(s.b);
       }},
      {"event-not-ready", "race",
       [](Scene& s) {
         s.stall(s.a);
         s.write(s.a);
         check(cuEventRecord(s.event, s.a));
         s.bad ? void(cuEventQuery(s.event)) : poll([&] { return cuEventQuery(s.event); });
         s.read(s.b);
       }},
      // It would answer NOT_READY unless both events had happened.
      {"elapsed-time", "race",
       [](Scene& s) {
         CUevent start = s.new_event();
         check(cuEventRecord(start, s.a));
         s.write(s.a);
         check(cuEventRecord(s.event, s.a));
         float milliseconds = 0;
         if (s.good) poll([&] { return cuEventElapsedTime(&milliseconds, start, s.event); });
         s.read(s.b);
       }},
      // Destroying a stream does not wait for it.
      {"stream-destroyed", "race",
       [](Scene& s) {
         CUstream stream = nullptr;
         check(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
         s.write(stream);
         check(cuStreamDestroy(stream));
         if (s.good) check(cuCtxSynchronize());
         s.read(s.b);
       }},
      {"legacy-then-stream", "race",
       [](Scene& s) {
         CUstream stream = s.new_stream(s.bad ? CU_STREAM_NON_BLOCKING : CU_STREAM_DEFAULT);
         s.write(nullptr);
         s.read(stream);
       }},
      {"stream-then-legacy", "race",
       [](Scene& s) {
         s.write(s.new_stream(s.bad ? CU_STREAM_NON_BLOCKING : CU_STREAM_DEFAULT));
         s.read(CU_STREAM_LEGACY);
       }},
      {"legacy-between-streams", "race",
       [](Scene& s) {
         CUstream first = s.new_stream(CU_STREAM_DEFAULT), second = s.new_stream(CU_STREAM_DEFAULT);
         s.write(first);
         if (s.good) check(cuMemsetD8Async(s.other, 0, 1, nullptr));
         s.read(second);
       }},
      {"legacy-event", "race",
       [](Scene& s) {
         s.write(s.new_stream(s.bad ? CU_STREAM_NON_BLOCKING : CU_STREAM_DEFAULT));
         s.order(nullptr, s.b);
         s.read(s.b);
       }},
      {"legacy-synchronise", "race",
       [](Scene& s) {
         s.write(s.new_stream(s.bad ? CU_STREAM_NON_BLOCKING : CU_STREAM_DEFAULT));
         check(cuStreamSynchronize(nullptr));
         s.read(s.b);
       }},
      {"per-thread-and-legacy", "race",
       [](Scene& s) {
         CUstream blocking = s.new_stream(CU_STREAM_DEFAULT);
         s.write(CU_STREAM_PER_THREAD);
         s.read(s.bad ? blocking : CU_STREAM_LEGACY);
       }},
      {"default-streams-of-two-threads", "race",
       [](Scene& s) {
         CUstream stream = s.bad ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
         in_two_threads(s, [&] { s.write(stream); }, [&] { s.read(stream); });
       }},
      {"event-between-threads", "race",
       [](Scene& s) {
         const auto produce = [&] {
           s.write(CU_STREAM_PER_THREAD);
           check(cuEventRecord(s.event, CU_STREAM_PER_THREAD));
         };
         in_two_threads(s, produce, [&] {
           if (s.good) check(cuStreamWaitEvent(CU_STREAM_PER_THREAD, s.event, 0));
           s.read(CU_STREAM_PER_THREAD);
         });
       }},
      {"ptsz-in-two-threads", "race",
       [](Scene& s) {
         const auto write = [&] { check(cuMemsetD8Async_ptsz(s.data, 1, size, s.bad ? nullptr : CU_STREAM_LEGACY)); };
         in_two_threads(s, write, write);
       }},
      {"ptsz-synchronise", "race",
       [](Scene& s) {
         CUstream blocking = s.new_stream(CU_STREAM_DEFAULT);
         s.write(s.bad ? blocking : CU_STREAM_PER_THREAD);
         check(cuStreamSynchronize_ptsz(nullptr));
         s.read(s.b);
       }},
      {"ptds-memset", "race",
       [](Scene& s) {
         CUstream blocking = s.new_stream(CU_STREAM_DEFAULT);
         check((s.bad ? cuMemsetD8_v2_ptds : cuMemsetD8)(s.data, 1, size));
         s.read(blocking);
       }},
      {"synchronous-copy-after-stream", "race",
       [](Scene& s) {
         s.write(s.new_stream(s.bad ? CU_STREAM_NON_BLOCKING : CU_STREAM_DEFAULT));
         check(cuMemcpyDtoH(s.pinned, s.data, size));
       }},
      // Without Async in its name, a copy within the device still returns early.
      {"synchronous-copy-in", "race",
       [](Scene& s) {
         check(s.bad ? cuMemcpyDtoD(s.data, s.other, size) : cuMemcpyHtoD(s.data, s.pinned, size));
         s.read(s.b);
       }},
      {"synchronous-copy-out", "race",
       [](Scene& s) {
         std::array<char, size> pageable{};
         check(s.bad ? cuMemcpyDtoD(s.other, s.data, size) : cuMemcpyDtoH(pageable.data(), s.data, size));
         s.write(s.b);
       }},
      {"synchronous-unified-copy", "race",
       [](Scene& s) {
         check(cuMemcpy(s.bad ? s.other : reinterpret_cast<CUdeviceptr>(s.pinned), s.data, size));
         s.write(s.b);
       }},
      {"synchronous-memset", "race",
       [](Scene& s) {
         check(cuMemsetD8(s.data, 1, size));
         if (s.good) check(cuStreamSynchronize(nullptr));
         s.read(s.b);
       }},
      {"use-before-allocation", "race",
       [](Scene& s) {
         const CUdeviceptr memory = allocate_on(s.a);
         if (s.good) s.order(s.a, s.b);
         cuMemsetD8Async(memory, 1, size, s.b);
         s.order(s.b, s.a);
         cuMemFreeAsync(memory, s.a);
       }},
      {"free-before-use", "race",
       [](Scene& s) {
         const CUdeviceptr memory = allocate_on(s.a);
         s.order(s.a, s.b);
         check(cuMemsetD8Async(memory + size - 1, 1, 1, s.b));
         if (s.good) s.order(s.b, s.a);
         cuMemFreeAsync(memory, s.a);
       }},
      {"free-before-allocation", "race",
       [](Scene& s) {
         const CUdeviceptr memory = allocate_on(s.a);
         if (s.good) s.order(s.a, s.b);
         cuMemFreeAsync(memory, s.b);
       }},
      // cuMemFree does not wait for work on stream-ordered memory.
      {"plain-free-before-use", "race",
       [](Scene& s) {
         const CUdeviceptr memory = allocate_on(s.a);
         check(cuMemsetD8Async(memory, 1, size, s.a));
         if (s.good) check(cuStreamSynchronize(s.a));
         cuMemFree(memory);
       }},
      {"address-used-again", "-",
       [](Scene& s) {
         for (CUstream stream : {s.a, s.b, s.a, s.b}) {
           const CUdeviceptr memory = allocate_on(stream);
           check(cuMemsetD8Async(memory, 1, size, stream));
           check(cuMemFreeAsync(memory, stream));
         }
       }},
      {"free-before-kernel", "possible-race",
       [](Scene& s) {
         const CUdeviceptr memory = allocate_on(s.a);
         s.order(s.a, s.b);
         s.fill(s.b, memory);
         if (s.good) s.order(s.b, s.a);
         cuMemFreeAsync(memory, s.a);
       }},
      {"synchronise-another-context", "race",
       [](Scene& s) {
         across_contexts(s, s.a, [&](CUcontext second, CUstream) {
           if (s.bad) s.enter(second);
           check(cuCtxSynchronize());
         });
       }},
      {"legacy-streams-of-two-contexts", "race",
       [](Scene& s) {
         across_contexts(s, nullptr, [&](CUcontext second, CUstream stream) {
           check(cuEventRecord(s.event, nullptr));
           s.enter(second);
           if (s.good) check(cuStreamWaitEvent(stream, s.event, 0));
         });
       }},
      {"wait-for-value", "-",
       [](Scene& s) {
         s.write(s.a);
         check(cuStreamWriteValue32(s.a, s.other, 1, 0));
         check(cuStreamWaitValue32(s.b, s.other, 1, CU_STREAM_WAIT_VALUE_EQ));
         s.read(s.b);
       }},
      {"wait-for-value-from-kernel", "-",
       [](Scene& s) {
         s.write(s.a);
         s.fill(s.a, s.other);
         check(cuStreamWaitValue32(s.b, s.other + 4, 1, CU_STREAM_WAIT_VALUE_EQ));
         s.read(s.b);
       }},
      {"host-function", "-",
       [](Scene& s) {
         std::atomic_bool done = false;
         s.write(s.a);
         check(cuLaunchHostFunc(s.a, [](void* flag) { *static_cast<std::atomic_bool*>(flag) = true; }, &done));
         while (!done) usleep(1000);
         s.read(s.b);
       }},
      {"stream-callback", "-",
       [](Scene& s) {
         std::atomic_bool done = false;
         s.write(s.a);
         check(cuStreamAddCallback(
             s.a, [](CUstream, CUresult, void* flag) { *static_cast<std::atomic_bool*>(flag) = true; }, &done, 0));
         while (!done) usleep(1000);
         s.read(s.b);
       }},
  };
}

}  // namespace cudump
