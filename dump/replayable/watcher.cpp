#include "dump/replayable/watcher.h"

#include "base/text.h"
#include "dump/record/live_effects.h"
#include "dump/record/recording.h"
#include "dump/record/slow_path.h"
#include "dump/replayable/graph_reaches.h"
#include "dump/replayable/shared_memory.h"

namespace cudump::replayable {
namespace {

// What a call does to memory and graphs, beside its work.
struct Changes {
  struct Variable {
    uint64_t owner;
    bool is_in_library;
    std::string name;
  };

  GraphReaches::Change graph;
  std::optional<SharedMemory::Allocation> allocated;
  std::optional<Variable> variable;
  uint64_t freed = 0, alias = 0, aliased = 0;

  static Changes of(const Wrapper& wrapper, void* args, bool succeeded) {
    Changes changes;
    for_each_live_effect(wrapper, args, succeeded,
                         [&](const Call& call, const ResolvedEffect& effect) { changes.take(call, effect); });
    return changes;
  }

 private:
  void take(const Call& call, const ResolvedEffect& effect) {
    graph.take(effect);
    const uint64_t address = effect.number(Operand::address);
    if (effect.verb == Verb::frees) freed = address;
    if (effect.verb == Verb::aliases) alias = address;
    if (effect.verb == Verb::aliases) aliased = effect.number(Operand::from);
    if (effect.verb != Verb::allocates || address == 0) return;
    constexpr Allocators watched{Allocator::pinned, Allocator::registered, Allocator::managed, Allocator::global};
    if (watched.has(effect.allocators.first()))
      allocated = {address, effect.number(Operand::size), effect.allocators.has(Allocator::managed)};
    if (!effect.allocators.has(Allocator::global)) return;
    const Value owner = effect[Operand::owner];
    const Type* const type = call.process->schema->type(owner.type);
    variable = {owner.bits, type && type->noun == "library", std::string(effect[Operand::name].body)};
  }
};

struct Exchange {
  void* args = nullptr;
  data::Request request;
  data::Device device;
  Reach reach;
  HostData data;
  bool is_node = false;
  std::optional<SharedMemory::Allocation> being_freed;
};

// Calls made inside this one are left alone.
constinit thread_local Exchange* open_exchange __attribute__((tls_model("initial-exec"))) = nullptr;

class HostDataWatcher final : public Watcher {
 public:
  HostDataWatcher() {
    for (const Function& function : described_process().schema->functions) {
      const auto has = [&](std::string_view verbs) {
        return std::ranges::any_of(function.effects,
                                   [&](const Effect& effect) { return lists(verbs, ' ', effect.verb); });
      };
      roles_.push_back({.works = has("launches writes includes launches_graph"),
                        .changes = has("allocates aliases adds_node creates destroys instantiates"),
                        .frees = has("frees") && !has("adds_node"),
                        .waits = has("synchronises")});
    }
    pthread_atfork(nullptr, nullptr, [] { new (&lock()) std::mutex; });
  }

  void enter(const Wrapper& wrapper, void* args, Tags& /*tags*/) noexcept override {
    if (open_exchange || has_given_up_ || wrapper.id >= roles_.size()) return;
    const Role role = roles_[wrapper.id];
    if (!role.works && !role.changes && !role.frees && !(role.waits && has_flags_)) return;
    guarded([&] {
      auto exchange = std::make_unique<Exchange>();
      exchange->args = args;
      if (has_flags_) {
        const std::lock_guard guard(lock());
        give_up_unless(shared_.give_flags(exchange->data).map([&](bool has_more) { has_flags_ = has_more; }));
      }
      if (role.frees) {
        const uint64_t address = Changes::of(wrapper, args, false).freed;
        const std::lock_guard guard(lock());
        exchange->being_freed = shared_.take(address);
      }
      if (role.works) give_up_unless(prepare(*exchange, wrapper));
      open_exchange = exchange.release();
    });
  }

  void leave(const Wrapper& wrapper, void* args, bool succeeded, Tags& tags) noexcept override {
    if (!open_exchange || open_exchange->args != args) return;
    guarded([&] {
      const std::unique_ptr<Exchange> exchange(std::exchange(open_exchange, nullptr));
      if (!succeeded && exchange->being_freed) {
        const std::lock_guard guard(lock());
        shared_.add(*exchange->being_freed);
      }
      if (succeeded && (roles_[wrapper.id].changes || exchange->is_node)) note_changes(*exchange, wrapper, tags);
      if (succeeded && !exchange->is_node && !exchange->reach.empty()) give_up_unless(finish(*exchange));
      store(exchange->data, tags);
    });
  }

 private:
  struct Role {
    bool works, changes, frees, waits;
  };

  // It is never held while the GPU is waited for.
  static std::mutex& lock() {
    static std::mutex& mutex = *new std::mutex;
    return mutex;
  }

  // False after a fault, which is no reason to give up: a replay is to repeat it.
  static Result<bool> wait(Exchange& exchange) {
    const Driver& driver = exchange.device.driver();
    const RelaxedCapture relaxed(driver);
    exchange.data.waited = true;
    const Result<> idle =
        exchange.device.wait_for_stream(exchange.request.stream, std::chrono::seconds(settings().wait_seconds));
    if (idle) return true;
    const CUresult state = CUDUMP_ASK(driver, cuStreamQuery, exchange.request.stream);
    return state == CUDA_SUCCESS || state == CUDA_ERROR_NOT_READY ? tl::unexpected(idle.error()) : Result<bool>(false);
  }

  static bool ends_soon(Exchange& exchange) {
    const RelaxedCapture relaxed(exchange.device.driver());
    return exchange.device.wait_for_stream(exchange.request.stream, std::chrono::milliseconds(20)).has_value();
  }

  Result<> prepare(Exchange& exchange, const Wrapper& wrapper) {
    exchange.request = data::Request::before(wrapper, exchange.args);
    const data::Request& request = exchange.request;
    const uint64_t executable =
        request.launches_graph ? Changes::of(wrapper, exchange.args, false).graph.executable : 0;
    std::unique_lock guard(lock());
    exchange.reach = request.launches_graph ? graphs_.of(executable) : shared_.reach_of(request, exchange.device);
    Reach with_escaped = exchange.reach;
    if (exchange.request.runs_kernels()) shared_.add_escaped(with_escaped);
    guard.unlock();
    if (with_escaped.empty()) return {};
    exchange.is_node = !request.queues || exchange.device.is_capturing(request.stream);
    if (exchange.is_node || !exchange.request.runs_kernels()) return {};
    exchange.reach = std::move(with_escaped);
    // A host function may be yet to fill the memory.
    CUDUMP_TRY(wait(exchange));
    guard.lock();
    CUDUMP_TRY(shared_.give_ranges(exchange.reach.reads, exchange.data));
    CUDUMP_TRY(shared_.give_ranges(exchange.reach.writes, exchange.data));
    return shared_.give_allocations(exchange.reach, exchange.device, exchange.data);
  }

  Result<> finish(Exchange& exchange) {
    std::unique_lock guard(lock());
    // The driver is done with pageable memory by the time that a copy returns.
    const bool must_wait = exchange.request.runs_kernels() || shared_.holds_any(exchange.reach);
    const bool may_wait_for_host = exchange.request.runs_kernels() && shared_.are_flags(exchange.reach);
    guard.unlock();
    if (may_wait_for_host && !ends_soon(exchange)) {
      guard.lock();
      shared_.watch_flags(exchange.reach);
      has_flags_ = true;
      exchange.data.waited = false;
      return {};
    }
    const Result<bool> has_ended = must_wait ? wait(exchange) : true;
    CUDUMP_TRY(has_ended);
    guard.lock();
    if (!exchange.request.runs_kernels()) CUDUMP_TRY(shared_.give_ranges(exchange.reach.reads, exchange.data));
    if (!*has_ended) return {};
    shared_.check_allocations(exchange.reach, exchange.data);
    shared_.check_ranges(exchange.reach.writes, exchange.data);
    return {};
  }

  // The program need not ask for its size. A kernel reaches one that is managed by its name.
  static void describe(Changes& changes, const Driver& driver, Tags& tags) {
    SharedMemory::Allocation& allocation = *changes.allocated;
    const auto& [owner, is_in_library, name] = *changes.variable;
    auto* const library = reinterpret_cast<CUlibrary>(owner);
    CUdeviceptr address = 0;
    size_t size = 0;
    unsigned is_managed = 0;
    if (is_in_library) {
      // Only the first of these works with no context.
      is_managed = CUDUMP_ASK(driver, cuLibraryGetManaged, &address, &size, library, name.c_str()) == CUDA_SUCCESS;
      if (is_managed == 0) CUDUMP_ASK(driver, cuLibraryGetGlobal, &address, &size, library, name.c_str());
    } else {
      CUDUMP_ASK(driver, cuModuleGetGlobal_v2, &address, &size, reinterpret_cast<CUmodule>(owner), name.c_str());
      CUDUMP_ASK(driver, cuPointerGetAttribute, &is_managed, CU_POINTER_ATTRIBUTE_IS_MANAGED, allocation.address);
    }
    if (allocation.size == 0) tags.add(variable_size_tag, size);
    if (allocation.size == 0) allocation.size = size;
    allocation.is_managed = allocation.has_escaped = is_managed != 0;
    if (!allocation.is_managed) changes.allocated.reset();
  }

  void note_changes(Exchange& exchange, const Wrapper& wrapper, Tags& tags) {
    Changes changes = Changes::of(wrapper, exchange.args, true);
    if (changes.variable) describe(changes, exchange.device.driver(), tags);
    const std::lock_guard guard(lock());
    if (changes.allocated) shared_.add(*changes.allocated);
    if (changes.alias != 0) shared_.add_alias(changes.alias, changes.aliased);
    graphs_.apply(changes.graph, exchange.is_node ? exchange.reach : Reach{},
                  exchange.is_node && exchange.request.queues);
  }

  void store(const HostData& data, Tags& tags) {
    if (has_given_up_ || (data.given.empty() && data.returned.empty())) return;
    with_lock([&] {
      ++last_id_;
      Recording::get().define(HostData::definition, [&](Encoder& out) { data.write(out, last_id_); });
      tags.add(host_data_tag, last_id_);
    });
  }

  void give_up_unless(const Result<>& done) {
    if (done || has_given_up_.exchange(true)) return;
    with_lock([&] {
      Recording::get().define(unreplayable_definition, [&](Encoder& out) { out.key("cause").string(done.error()); });
      Recording::get().warn("this run cannot be replayed: " + done.error());
    });
  }

  std::vector<Role> roles_;
  std::atomic<bool> has_given_up_ = false, has_flags_ = false;
  uint64_t last_id_ = 0;  // under the state lock
  // Under lock():
  SharedMemory shared_;
  GraphReaches graphs_;
};

}  // namespace

Watcher* make_watcher() { return new HostDataWatcher; }

}  // namespace cudump::replayable
