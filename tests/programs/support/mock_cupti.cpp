// A stand-in for CUPTI over the simulator. To make a trace with GPU work where there is no GPU:
//
//   CUDUMP_CUPTI=build/tests/programs/cupti/libcupti.so.13 cudump run --sim --gpu-times -- PROGRAM
//
// The target is mock_cupti; in a test, use `record(PROGRAM, options=["--gpu-times"], env={"CUDUMP_CUPTI":
// MOCK_CUPTI})`. The program gpu_work has work of every type. Work begins when it is issued or when that before it
// ends. A kernel takes 5 us, a copy 2 us and a memset 1 us. Like the real one, it calls the driver and an export table:
// when it starts, inside the program's calls, and on a thread of its own. Variables:
//
//   MOCK_CUPTI_VERSION  what cuptiGetVersion says     MOCK_CUPTI_HELD     another tool is subscribed
//   MOCK_CUPTI_DROP     the first N records are lost  MOCK_CUPTI_UNENDED  the first N records have no times
//   MOCK_CUPTI_FIRST    the first correlation id
//   MOCK_CUPTI_FLUSH_MS a flush takes this long, and a child that is forked during one fails
#include <cupti_activity.h>
#include <cupti_version.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <set>
#include <string>
#include <thread>
#include <utility>

#include "../../../sim/observer.h"

namespace {

union Record {
  CUpti_ActivityKernel10 kernel;
  CUpti_ActivityMemcpy6 copy;
  CUpti_ActivityMemset4 fill;
};

uint64_t setting(const char* name, uint64_t otherwise = 0) {
  const char* text = std::getenv(name);
  return text ? std::strtoull(text, nullptr, 0) : otherwise;
}

std::atomic<bool> flushing = false;

uint64_t now() { return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count(); }

struct State {
  std::recursive_mutex lock;
  CUpti_CallbackFunc subscriber = nullptr;
  bool calls_enabled = false;
  CUpti_BuffersCallbackRequestFunc request = nullptr;
  CUpti_BuffersCallbackCompleteFunc complete = nullptr;
  std::set<CUpti_ActivityKind> kinds;
  std::set<std::string> names;
  uint8_t* buffer = nullptr;
  size_t size = 0, used = 0, dropped = 0;
  uint64_t to_drop = setting("MOCK_CUPTI_DROP"), unended = setting("MOCK_CUPTI_UNENDED"), busy_until = 0;
  uint32_t next_correlation = setting("MOCK_CUPTI_FIRST", 1);
};
State& state = *new State;

// Nothing else in the tests that use this mock calls these functions.
void call_driver() {
  constexpr CUuuid id{{'\x69', '\xa2', '\x8e', '\x9f', '\x24', '\x49', '\x8b', '\x47', '\xb0', '\x30', '\xc5', '\xda',
                       '\x33', '\x0e', '\xa4', '\xe9'}};
  const void* table = nullptr;
  if (cuGetExportTable(&table, &id) == CUDA_SUCCESS) static_cast<CUresult (*const*)()>(table)[33]();
  int count = 0;
  cuDeviceGetCount(&count);
}

void hand_over() {
  if (uint8_t* full = std::exchange(state.buffer, nullptr))
    state.complete(nullptr, 0, full, state.size, std::exchange(state.used, 0));
}

template <class Activity>
void add(Activity record, CUpti_ActivityKind kind, uint64_t duration, uint32_t correlation, uint32_t stream) {
  if (!state.kinds.contains(kind)) return;
  record.kind = kind;
  record.correlationId = correlation;
  record.contextId = 1;
  record.streamId = stream;
  record.start = std::max(now(), state.busy_until);
  record.end = state.busy_until = record.start + duration;
  if (state.unended != 0) --state.unended, record.start = record.end = 0;
  if (state.to_drop != 0) {
    --state.to_drop, ++state.dropped;
    return;
  }
  if (state.used + sizeof(Record) > state.size) hand_over();
  if (size_t most = 0; !state.buffer) state.request(&state.buffer, &state.size, &most);
  std::memcpy(state.buffer + state.used, &record, sizeof record);
  state.used += sizeof(Record);
}

void observe(const cudump::sim::ObservedWork& work) {
  call_driver();
  const std::lock_guard lock(state.lock);
  thread_local uint64_t last_call = 0;
  thread_local CUpti_CallbackData call{};
  if (std::exchange(last_call, work.call) != work.call) {
    call.correlationId = state.next_correlation++;
    if (call.correlationId == 0) call.correlationId = state.next_correlation++;
    if (state.subscriber && state.calls_enabled) state.subscriber(nullptr, CUPTI_CB_DOMAIN_DRIVER_API, 0, &call);
  }
  Record record;
  std::memset(&record, 0, sizeof record);
  if (work.type == CU_GRAPH_NODE_TYPE_KERNEL) {
    record.kernel.name = state.names.insert(work.kernel).first->c_str();
    add(record.kernel, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, 5000, call.correlationId, work.stream);
  } else if (work.type == CU_GRAPH_NODE_TYPE_MEMCPY) {
    record.copy.bytes = work.bytes;
    record.copy.copyKind = work.from_host ? CUPTI_ACTIVITY_MEMCPY_KIND_HTOD
                           : work.to_host ? CUPTI_ACTIVITY_MEMCPY_KIND_DTOH
                                          : CUPTI_ACTIVITY_MEMCPY_KIND_DTOD;
    add(record.copy, CUPTI_ACTIVITY_KIND_MEMCPY, 2000, call.correlationId, work.stream);
  } else if (work.type == CU_GRAPH_NODE_TYPE_MEMSET) {
    record.fill.bytes = work.bytes;
    add(record.fill, CUPTI_ACTIVITY_KIND_MEMSET, 1000, call.correlationId, work.stream);
  }
}

template <class Change>
CUptiResult locked(const Change& change) {
  const std::lock_guard lock(state.lock);
  change();
  return CUPTI_SUCCESS;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)

CUptiResult cuptiGetVersion(uint32_t* version) {
  return locked([&] { *version = setting("MOCK_CUPTI_VERSION", CUPTI_API_VERSION); });
}

CUptiResult cuptiGetResultString(CUptiResult /*result*/, const char** text) {
  return locked([&] { *text = "CUPTI_ERROR_UNKNOWN"; });
}

CUptiResult cuptiGetTimestamp(uint64_t* time) {
  return locked([&] { *time = now(); });
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle* /*handle*/, CUpti_CallbackFunc callback, void* /*user*/) {
  if (state.subscriber || setting("MOCK_CUPTI_HELD")) return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  call_driver();
  std::thread(call_driver).join();
  cudump::sim::cudump_simulator_observer = observe;
  static const int forks = pthread_atfork(nullptr, nullptr, [] {
    if (flushing) std::_Exit(3);
    new (&state.lock) std::recursive_mutex;
  });
  return forks == 0 ? locked([&] { state.subscriber = callback; }) : CUPTI_ERROR_UNKNOWN;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle /*handle*/) {
  return locked([] { state.subscriber = nullptr, state.calls_enabled = false; });
}

CUptiResult cuptiEnableDomain(uint32_t enable, CUpti_SubscriberHandle /*handle*/, CUpti_CallbackDomain /*domain*/) {
  return locked([&] { state.calls_enabled = enable != 0; });
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                           CUpti_BuffersCallbackCompleteFunc complete) {
  return locked([&] { state.request = request, state.complete = complete; });
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
  return locked([&] { state.kinds.insert(kind); });
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) {
  return locked([&] { state.kinds.erase(kind); });
}

CUptiResult cuptiActivityFlushAll(uint32_t /*flag*/) {
  if (const auto time = std::chrono::milliseconds(setting("MOCK_CUPTI_FLUSH_MS", 0)); time.count() != 0) {
    flushing = true;
    std::this_thread::sleep_for(time);
    flushing = false;
  }
  return locked(hand_over);
}

CUptiResult cuptiActivityGetNextRecord(uint8_t* buffer, size_t used, CUpti_Activity** record) {
  uint8_t* const next = *record ? reinterpret_cast<uint8_t*>(*record) + sizeof(Record) : buffer;
  if (next >= buffer + used) return CUPTI_ERROR_MAX_LIMIT_REACHED;
  *record = reinterpret_cast<CUpti_Activity*>(next);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext /*context*/, uint32_t /*stream*/, size_t* dropped) {
  return locked([&] { *dropped = std::exchange(state.dropped, 0); });
}

// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
