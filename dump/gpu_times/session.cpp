#include <unistd.h>

#include <csignal>
#include <thread>

#include "dump/attach/attach.h"
#include "dump/gpu_times/gpu_times.h"
#include "dump/gpu_times/library.h"
#include "dump/gpu_times/work_lane.h"
#include "dump/record/lanes.h"
#include "dump/record/recording.h"
#include "dump/record/slow_path.h"

namespace cudump::gpu_times {
namespace {

using namespace std::chrono_literals;

constexpr std::array activity_kinds{CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
                                    CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_KIND_MEMSET};
// CUPTI keeps a buffer until all the work in it has ended, so a small one loses less to a kill.
constexpr size_t buffer_size = size_t{256} << 10;
constexpr auto flush_period = 200ms;

enum class Phase : uint8_t { waiting, running, over, inherited };
constinit std::atomic<Phase> phase = Phase::waiting;
// Held while CUPTI is started, flushed or stopped.
constinit std::mutex control;
// A fork waits until the flushing thread is asleep. The child would inherit any lock that it holds, in CUPTI or in an
// allocator that does not prepare for forks, such as AddressSanitizer's.
constinit std::mutex awake;
constinit std::atomic<bool> has_started = false;

// Never destroyed: CUPTI may call back until the process is gone.
struct Session {
  Cupti cupti;
  WorkLane lane;
  CUpti_SubscriberHandle subscriber = nullptr;
};
constinit Session* session = nullptr;

constinit thread_local uint32_t last_correlation __attribute__((tls_model("initial-exec"))) = 0;

void warn(const std::string& text) {
  with_lock([&] { Recording::get().warn(text); });
}

// The call that ends last is the outermost.
void on_driver_call(void* /*user*/, CUpti_CallbackDomain /*domain*/, CUpti_CallbackId /*id*/, const void* data) {
  if (!this_thread.in_own_call) last_correlation = static_cast<const CUpti_CallbackData*>(data)->correlationId;
}

void lend_buffer(uint8_t** buffer, size_t* size, size_t* most_records) {
  *buffer = static_cast<uint8_t*>(std::calloc(1, buffer_size));
  *size = *buffer ? buffer_size : 0;
  *most_records = 0;
}

void take_buffer(CUcontext context, uint32_t stream, uint8_t* buffer, size_t /*size*/, size_t used) {
  guarded([&] {
    if (phase == Phase::inherited) return;
    const OwnCallScope own;
    const Cupti& cupti = session->cupti;
    std::vector<const CUpti_Activity*> records;
    for (CUpti_Activity* record = nullptr; cupti.cuptiActivityGetNextRecord(buffer, used, &record) == CUPTI_SUCCESS;)
      records.push_back(record);
    size_t dropped = 0;
    cupti.cuptiActivityGetNumDroppedRecords(context, stream, &dropped);
    const auto clock = [&] {
      uint64_t time = 0;
      cupti.cuptiGetTimestamp(&time);
      return time;
    };
    session->lane.store(records, Moment::on(clock), dropped);
  });
  std::free(buffer);
}

Result<> checked(CUptiResult result) {
  if (result == CUPTI_SUCCESS) return {};
  if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED) return fail("the program or another tool holds CUPTI");
  const char* name = nullptr;
  session->cupti.cuptiGetResultString(result, &name);
  return fail("{} answers {}", session->cupti.path, name ? name : std::to_string(result));
}

// Afterwards CUPTI holds none of our buffers, which the next client would take for its own.
void release_cupti() {
  const Cupti& cupti = session->cupti;
  cupti.cuptiActivityFlushAll(0);
  for (const CUpti_ActivityKind kind : activity_kinds) cupti.cuptiActivityDisable(kind);
  cupti.cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  cupti.cuptiUnsubscribe(session->subscriber);
}

void finish_at_exit() {
  guarded([] {
    const std::lock_guard lock(control);
    if (phase != Phase::running) return;
    phase = Phase::over;
    const OwnCallScope own;
    session->cupti.cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    session->lane.tell_losses();
  });
}

// CUPTI's own periodic flush hands over only buffers that are full.
void* flush_periodically(void* /*unused*/) {
  this_thread.in_own_call = true;
  has_started = true;
  while (true) {
    std::this_thread::sleep_for(flush_period);
    const std::scoped_lock lock(control, awake);
    if (phase != Phase::running) return nullptr;
    session->cupti.cuptiActivityFlushAll(0);
  }
}

// The thread takes none of the program's signals.
void start_flushing() {
  sigset_t all, old_mask;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &old_mask);
  pthread_t thread{};
  const bool started = pthread_create(&thread, nullptr, flush_periodically, nullptr) == 0;
  pthread_sigmask(SIG_SETMASK, &old_mask, nullptr);
  if (!started) return warn("GPU times are stored late, as there is no thread to flush them");
  pthread_setname_np(thread, "cudump-gpu");
  pthread_detach(thread);
  while (!has_started) std::this_thread::sleep_for(50us);
  // Registered after CUPTI's handlers, so it runs before they take their locks.
  pthread_atfork([] { awake.lock(); }, [] { awake.unlock(); }, [] { awake.unlock(); });
}

// CUPTI's threads are gone, and its buffers hold the parent's work.
void leave_to_parent() {
  new (&control) std::mutex;
  if (session) phase = Phase::inherited;
}

Result<> take_cupti() {
  if (const char* tool = std::getenv("CUDA_INJECTION64_PATH"); tool && *tool)
    return fail("CUPTI is left to {}, which CUDA_INJECTION64_PATH names", tool);
  bool has_trace = false;
  with_lock([&] { has_trace = !Recording::get().folder().empty(); });
  if (!has_trace) return fail("they come too late for live text, and no trace is being recorded");
  pthread_atfork(nullptr, nullptr, leave_to_parent);
  Result<Cupti> loaded = Cupti::load();
  if (!loaded) return tl::unexpected(loaded.error());
  session = new Session{std::move(*loaded)};
  const Cupti& cupti = session->cupti;
  // Subscribing comes first: it is what fails, and changes nothing, if there is another client.
  if (auto held = checked(cupti.cuptiSubscribe(&session->subscriber, on_driver_call, nullptr)); !held) return held;
  CUptiResult result = cupti.cuptiActivityRegisterCallbacks(lend_buffer, take_buffer);
  if (result == CUPTI_SUCCESS) result = cupti.cuptiEnableDomain(1, session->subscriber, CUPTI_CB_DOMAIN_DRIVER_API);
  for (const CUpti_ActivityKind kind : activity_kinds)
    if (result == CUPTI_SUCCESS) result = cupti.cuptiActivityEnable(kind);
  if (result != CUPTI_SUCCESS) release_cupti();
  return checked(result);
}

// The thread that starts CUPTI may be waiting for the loader's lock, which this one holds if it is in a constructor.
std::unique_lock<std::mutex> wait_for_start() {
  std::unique_lock lock(control, std::try_to_lock);
  for (int tries = 0; !lock && phase == Phase::waiting && tries < 5000 && !lock.try_lock(); ++tries)
    std::this_thread::sleep_for(1ms);
  return lock;
}

}  // namespace

void start_session() noexcept {
  if (phase == Phase::running || phase == Phase::over) return;
  guarded([] {
    if (phase == Phase::inherited) {
      static constinit std::atomic<pid_t> told = 0;
      if (told.exchange(getpid()) != getpid()) warn("no GPU times: CUPTI does not work in the child of a fork");
      return;
    }
    const auto lock = wait_for_start();
    if (!lock || phase != Phase::waiting) return;
    const OwnCallScope own;
    const Result<> taken = take_cupti();
    phase = taken ? Phase::running : Phase::over;
    if (!taken) return warn("no GPU times: " + taken.error());
    with_lock([] { Recording::get().set_up("cupti", session->cupti.path); });
    // Registered after the handlers of CUPTI and the runtime, so it runs before them.
    std::atexit(finish_at_exit);
    start_flushing();
  });
}

void yield_to_program(const char* function, uintptr_t start, uintptr_t end) noexcept {
  guarded([&] {
    if (phase == Phase::inherited || phase == Phase::over) return;
    std::unique_lock lock = wait_for_start();
    if (!lock && phase == Phase::waiting) return;
    if (!lock) lock.lock();
    const Phase before = phase.exchange(Phase::over);
    if (before == Phase::waiting)
      with_lock([&] { warn_when_recording(fmt::format("no GPU times: the program holds CUPTI, by {}", function)); });
    if (before != Phase::running) return;
    const OwnCallScope own;
    release_cupti();
    // The driver stays with the first copy, even after cuptiFinalize.
    if (const auto ours = reinterpret_cast<uintptr_t>(session->cupti.cuptiUnsubscribe); ours < start || ours >= end)
      warn("the program has another copy of CUPTI, which will not work: name that one in CUDUMP_CUPTI");
    warn(fmt::format("GPU times stop here: the program takes CUPTI for itself, by {}", function));
    session->lane.tell_losses();
  });
}

void expect_work() noexcept { last_correlation = 0; }

uint64_t claim_work() noexcept {
  const uint32_t correlation = std::exchange(last_correlation, 0);
  return correlation != 0 && phase == Phase::running ? session->lane.claim(correlation) : 0;
}

}  // namespace cudump::gpu_times
