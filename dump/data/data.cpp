// Decides which calls are looked into, and keeps other threads' work away from them meanwhile.
#include "dump/data/data.h"

#include <set>
#include <shared_mutex>

#include "dump/attach/hooks.h"
#include "dump/data/captures.h"
#include "dump/data/checksums.h"
#include "dump/faults/breadcrumbs.h"
#include "dump/record/live_effects.h"
#include "dump/record/recording.h"
#include "dump/record/slow_path.h"
#include "dump/scans/scanner.h"

namespace cudump::data {
namespace {

// A call that is looked into holds it alone, and other work shares it. That call may be waiting for another thread's,
// so no wait for this lock is endless.
using Turn = std::shared_timed_mutex;

Turn& turn() {
  static Turn& lock = *new Turn;
  return lock;
}

// Waiting for a context would spoil these captures. Used under the state lock.
std::multiset<CUstream>& capturing_streams() {
  static auto& streams = *new std::multiset<CUstream>;
  return streams;
}

struct Operation {
  void* args = nullptr;
  Request request;
  Device device;
  std::unique_lock<Turn> alone;
  std::shared_lock<Turn> sharing;
  uint64_t ordinal = 0;
  bool is_chosen = false;  // by --capture
  bool is_node = false;    // of a graph, so it does not run now
  Result<> readiness;      // or why its data cannot be read
  std::optional<Capture> capture;
  bool is_summed_on_host = false;
  std::optional<scans::Pending> scan;

  bool is_read_on_host() const { return is_chosen || is_summed_on_host; }
};

// Calls made inside the one in hand are left alone.
constinit thread_local Operation* in_hand __attribute__((tls_model("initial-exec"))) = nullptr;

class DataWatcher final : public Watcher {
 public:
  DataWatcher() : matched_(settings().captures.size()) {
    for (const Function& function : described_process().schema->functions) {
      const auto has = [&](std::initializer_list<const char*> verbs) {
        return std::ranges::any_of(verbs, [&](const char* verb) { return function.effect(verb); });
      };
      const bool works = has({"launches"}) || (has({"queues"}) && has({"writes", "includes", "launches_graph"}));
      roles_.push_back(
          {works, settings().scans_data() && has({"allocates", "frees"}), settings().scans_data() && has({"frees"})});
    }
    pthread_atfork(nullptr, nullptr, [] { new (&turn()) Turn; });
  }

  void enter(const Wrapper& wrapper, void* args, Tags& tags) noexcept override {
    if (in_hand || wrapper.id >= roles_.size() || !(roles_[wrapper.id].works || roles_[wrapper.id].allocates)) return;
    guarded([&] {
      auto operation = std::make_unique<Operation>();
      operation->args = args;
      if (roles_[wrapper.id].works) operation->request = Request::before(wrapper, args);
      count_launch(*operation);
      if (operation->ordinal != 0) tags.add(ordinal_tag, operation->ordinal);
      const bool is_scanned = settings().find_nan || (settings().checksums && sums_on_gpu());
      operation->is_summed_on_host = settings().checksums && !sums_on_gpu();
      operation->readiness = take_turn(*operation);
      if (roles_[wrapper.id].works && operation->readiness && operation->is_read_on_host())
        operation->readiness = prepare(*operation);
      if (roles_[wrapper.id].frees) scans::Scanner::get().before_free(Request::before(wrapper, args));
      if (roles_[wrapper.id].works && is_scanned) operation->scan = scans::Scanner::get().before(operation->request);
      if (operation->scan) tags.add(scan_tag, operation->scan->number);
      in_hand = operation.release();
    });
  }

  void leave(const Wrapper& wrapper, void* args, bool succeeded, Tags& tags) noexcept override {
    // The program may have waited for the GPU.
    if (!in_hand && settings().scans_data() && !wrapper.answer) guarded([] { scans::Scanner::get().store_finished(); });
    if (!in_hand || in_hand->args != args) return;
    guarded([&] {
      const std::unique_ptr<Operation> operation(std::exchange(in_hand, nullptr));
      if (operation->capture && !succeeded) captures_.store_outputs(*operation->capture, snapshot_, fail("it failed"));
      if (operation->scan) scans::Scanner::get().after(*operation->scan);
      if (!succeeded) return;
      if (roles_[wrapper.id].allocates) note_allocations(*operation, Request::after_success(wrapper, args));
      if (roles_[wrapper.id].works && operation->is_read_on_host()) finish(*operation, tags);
    });
  }

 private:
  struct Role {
    bool works, allocates, frees;
  };

  // The host follows pointers in memory and a module's variables, but is too slow for a framework's large allocations.
  // A replay repeats the scans.
  static bool sums_on_gpu() { return settings().replayable || scans::LiveMemory::get().has_had_tensors(); }

  void note_allocations(const Operation& operation, const Request& request) {
    if (operation.is_summed_on_host && operation.alone) checksums_.note_allocations(request);
    scans::Scanner::get().note_allocations(request);
  }

  void count_launch(Operation& operation) {
    if (operation.request.launches.size() != 1) return;
    const Kernel& kernel = operation.request.launches.front().kernel;
    const std::lock_guard lock(state_lock());
    if (operation.request.queues) operation.ordinal = ++launches_[kernel.name];
    for (size_t index = 0; index < matched_.size(); ++index) {
      const LaunchChoice& choice = settings().captures[index];
      if (!kernel.matches(choice.glob)) continue;
      matched_[index] += operation.request.queues;
      operation.is_chosen |= choice.ordinal == 0 || (operation.request.queues && choice.ordinal == matched_[index]);
    }
  }

  // Once a wait has been in vain, the program is not held up again until the GPU has been idle.
  std::chrono::seconds patience() const { return std::chrono::seconds(is_stuck_ ? 0 : settings().wait_seconds); }

  Result<> take_turn(Operation& operation) {
    // ThreadSanitizer knows of timed locks only by this clock.
    const auto deadline = std::chrono::system_clock::now() + patience();
    // A replay has the order of the time stamps, so the scans must have it too.
    if (operation.is_read_on_host() || (settings().replayable && settings().checksums))
      operation.alone = std::unique_lock(turn(), deadline);
    else
      operation.sharing = std::shared_lock(turn(), deadline);
    if (operation.alone || operation.sharing) return {};
    is_stuck_ = has_missed_ = true;
    return fail("a call on another thread was still running after --capture-wait");
  }

  Result<> wait(Operation& operation) {
    Result<> idle = operation.device.wait(operation.request.stream, patience());
    is_stuck_ = !idle;
    return idle;
  }

  Result<> prepare(Operation& operation) {
    const Request& request = operation.request;
    if (has_missed_.exchange(false)) checksums_.lose_track();
    operation.is_node = !request.queues || operation.device.is_capturing(request.stream);
    if (operation.is_node) return fail("it goes into a graph");
    bool is_capture_open = false;
    with_lock([&] { is_capture_open = !capturing_streams().empty(); });
    if (is_capture_open) return fail("another stream is being captured into a graph");
    if (!request.runs_kernels()) return {};

    if (!request.launches_graph && (request.launches.size() != 1 || !request.launches.front().has_parameters))
      return fail("its parameters are not known");
    if (auto idle = wait(operation); !idle) return idle;
    Device& device = operation.device;
    const auto roots = request.launches_graph ? checksums_.allocations(device) : roots_of(request.launches[0], device);
    if (auto read = snapshot_.read_before(device, roots, settings().data_limit); !read) return read;
    if (!operation.is_chosen) return {};
    if (auto capture = captures_.store_inputs(request.launches.front(), operation.ordinal, snapshot_, device))
      operation.capture = std::move(*capture);
    else
      tell_of_capture(operation, "is not captured", capture.error());
    return {};
  }

  void finish(Operation& operation, Tags& tags) {
    const Request& request = operation.request;
    if (operation.is_chosen && !operation.readiness)
      tell_of_capture(operation, "is not captured", operation.readiness.error());
    if (operation.is_node) return;
    if (operation.is_summed_on_host && operation.alone) checksums_.note_writes(request);
    if (!request.runs_kernels() && request.copies.empty()) return;

    Result<> ended = operation.readiness.and_then([&] { return wait(operation); });
    if (ended && request.runs_kernels()) ended = snapshot_.read_after(operation.device);
    if (operation.capture) {
      captures_.store_outputs(*operation.capture, snapshot_, ended);
      if (!operation.capture->lack.empty())
        tell_of_capture(operation, "is captured without its outputs", operation.capture->lack);
    }
    if (!operation.is_summed_on_host) return;
    if (!ended) {
      if (request.runs_kernels()) has_missed_ = true;
      with_lock([&] { Recording::get().warn("a launch or a copy has no checksum: " + ended.error()); });
    } else if (request.runs_kernels()) {
      checksums_.tag_launch(snapshot_, operation.device, tags);
    } else {
      Checksums::tag_copies(request.copies, operation.device, tags);
    }
  }

  static void tell_of_capture(const Operation& operation, std::string_view fate, const std::string& cause) {
    const std::string& kernel = operation.request.launches.front().kernel.signature;
    with_lock([&] { Recording::get().warn(fmt::format("a launch of {} {}: {}", kernel, fate, cause)); });
  }

  std::vector<Role> roles_;
  std::atomic<bool> is_stuck_ = false, has_missed_ = false;
  // Under the state lock:
  std::unordered_map<std::string, uint64_t> launches_;  // by kernel
  std::vector<uint64_t> matched_;                       // by choice
  // For the thread that has the turn alone:
  Snapshot snapshot_;
  Checksums checksums_;
  Captures captures_;
};

}  // namespace

Watcher* make_watcher() { return new DataWatcher; }

}  // namespace cudump::data

namespace cudump {

void hooks::stream_capture_beginning(CUstream stream) noexcept {
  note_capture_for_breadcrumbs();
  if (!settings().reads_data()) return;
  guarded([&] {
    // Another thread may be waiting for the context just now.
    const std::shared_lock sharing(data::turn(),
                                   std::chrono::system_clock::now() + std::chrono::seconds(settings().wait_seconds));
    with_lock([&] { data::capturing_streams().insert(stream); });
  });
}

void hooks::stream_capture_over(bool is_over, CUstream stream) noexcept {
  if (is_over && settings().reads_data()) with_lock([&] { data::capturing_streams().extract(stream); });
}

}  // namespace cudump
