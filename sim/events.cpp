// Events. They hold the host's time, and carry a capture from one stream to another.
#include <algorithm>
#include <ctime>

#include "sim/driver.h"

namespace cudump::sim {
namespace {

double now_ms() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return static_cast<double>(now.tv_sec) * 1e3 + static_cast<double>(now.tv_nsec) / 1e6;
}

bool has_time(const Event* event) {
  return event && event->recorded_ms >= 0 && !(event->flags & CU_EVENT_DISABLE_TIMING);
}

}  // namespace

SIM_API cuEventCreate(CUevent* event, unsigned flags) {
  SIM_ENTER_CONTEXT();
  constexpr unsigned known = CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING | CU_EVENT_INTERPROCESS;
  SIM_REQUIRE(event && (flags & ~known) == 0, INVALID_VALUE);
  return put(event, driver().events.add({.context = current_context(), .flags = flags}));
}

SIM_API cuEventDestroy_v2(CUevent event) {
  SIM_ENTER();
  SIM_REQUIRE(driver().events.remove(event), INVALID_HANDLE);
  return CUDA_SUCCESS;
}

SIM_API cuEventRecordWithFlags(CUevent handle, CUstream stream_handle, unsigned flags) {
  SIM_ENTER_CONTEXT();
  SIM_FIND(event, driver().events.find(handle), INVALID_HANDLE);
  SIM_FIND(stream, find_stream(stream_handle), INVALID_HANDLE);
  SIM_REQUIRE(event->context == stream->context, INVALID_HANDLE);
  SIM_REQUIRE(flags <= CU_EVENT_RECORD_EXTERNAL, INVALID_VALUE);
  event->capture = stream->capture;
  event->recorded_ms = now_ms();
  event->polls_left = driver().not_ready_polls;
  return CUDA_SUCCESS;
}

SIM_API cuEventRecord(CUevent event, CUstream stream) { return cuEventRecordWithFlags(event, stream, 0); }

SIM_API cuEventQuery(CUevent handle) {
  SIM_ENTER();
  SIM_FIND(event, driver().events.find(handle), INVALID_HANDLE);
  SIM_REQUIRE(!event->capture.graph, CAPTURED_EVENT);
  return answer_poll(event->polls_left);
}

SIM_API cuEventSynchronize(CUevent handle) {
  SIM_ENTER();
  SIM_FIND(event, driver().events.find(handle), INVALID_HANDLE);
  SIM_REQUIRE(!event->capture.graph, CAPTURED_EVENT);
  event->polls_left = 0;
  return wait_for_device(lock);
}

SIM_API cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
  SIM_ENTER();
  const Event* first = driver().events.find(start);
  const Event* last = driver().events.find(end);
  SIM_REQUIRE(has_time(first) && has_time(last), INVALID_HANDLE);
  return put(milliseconds, last->recorded_ms - first->recorded_ms);
}

#if CUDA_VERSION >= 12080
SIM_API cuEventElapsedTime_v2(float* milliseconds, CUevent start, CUevent end) {
  return cuEventElapsedTime(milliseconds, start, end);
}
#endif

SIM_API cuStreamWaitEvent(CUstream stream_handle, CUevent handle, unsigned flags) {
  SIM_ENTER_CONTEXT();
  SIM_FIND(event, driver().events.find(handle), INVALID_HANDLE);
  SIM_FIND(stream, find_stream(stream_handle), INVALID_HANDLE);
  SIM_REQUIRE(flags <= CU_EVENT_WAIT_EXTERNAL, INVALID_VALUE);
  if (!event->capture.graph) return CUDA_SUCCESS;
  CapturePoint& capture = stream->capture;
  SIM_REQUIRE(!capture.graph || capture.graph == event->capture.graph, STREAM_CAPTURE_MERGE);
  capture.graph = event->capture.graph;
  for (CUgraphNode node : event->capture.after) {
    if (std::ranges::count(capture.after, node) == 0) capture.after.push_back(node);
  }
  return CUDA_SUCCESS;
}

}  // namespace cudump::sim
