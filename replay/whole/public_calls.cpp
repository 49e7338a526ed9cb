#include "replay/whole/public_calls.h"

#include "analysis/calls/time_order.h"
#include "replay/calls/callee.h"
#include "replay/calls/deeds.h"
#include "replay/whole/unlisted_kernels.h"

namespace cudump::replay {
namespace {

class PublicCalls final : public CallSource {
 public:
  PublicCalls(Run& run, const Process& process)
      : recorded_(run.read_plain()), process_(process), kernels_(run.files()) {}

  Call* next_outline() override {
    if (put_off_) return std::exchange(put_off_, nullptr);
    while (Call* const call = recorded_.next_outline()) {
      if (call->process != &process_ || is_needless(*call) || !recorded_.add_values(*call)) continue;
      const Deeds deeds = Deeds::of(*call, effects_);
      if (call->function->api != driver_api) {
        if (!call->succeeded() || !stand_in_for(*call, deeds)) continue;
        kernels_.note(made_, deeds);
        return &made_;
      }
      if (deeds.does_any({Verb::answers, Verb::lacks_memory})) continue;
      kernels_.note(*call, deeds);
      if (!get_its_context(*call, deeds) && !get_its_kernel(*call, deeds)) return call;
      made_.seq = 0;  // It is no call of the trace.
      put_off_ = call;
      return &made_;
    }
    return nullptr;
  }

 private:
  static constexpr std::string_view driver_api = "driver", tables_api = "export_tables";

  bool is_needless(const Call& call) {
    const Function& function = *call.function;
    const auto outer = depths_.find(call.thread);
    if (outer != depths_.end() && call.is_inside_call && call.depth > outer->second) return true;
    if (function.api != driver_api) {
      if (outer != depths_.end()) depths_.erase(outer);
      return function.api != tables_api || !function.hands_out;
    }
    depths_[call.thread] = call.depth;
    const bool is_repeat = call.is_time_estimated && call.finished() && !function.effect("synchronises");
    return is_repeat || function.effect("looks_up") || function.effect("stands_aside");
  }

  bool make(const Call& place, std::string_view name, std::initializer_list<Value> arguments) {
    const auto made = make_call(process_, name, [&](Encoder& out) {
      for (const Value& argument : arguments) write_value(out, argument);
    });
    if (!made) return false;
    made_ = *made;
    made_.seq = place.seq;
    made_.thread = place.thread;
    return true;
  }

  bool stand_in_for(const Call& call, const Deeds& deeds) {
    const auto argument_of = [&](Kind kind) {
      const auto found = std::ranges::find(call.arguments, kind, &Value::kind);
      return found == call.arguments.end() ? Value{} : *found;
    };
    if (deeds.does(Verb::pushes_context))
      return make(call, "cuCtxCreate_v2", {deeds.created, argument_of(Kind::flags), deeds.device});
    if (!deeds.is_borrowed) return make(call, "cuModuleLoadData", {deeds.created, argument_of(Kind::image)});
    // The runtime asks for the primary context of each device, and starts only those that it uses.
    primary_contexts_.try_emplace(deeds.created.bits, Primary{deeds.created, deeds.device});
    return false;
  }

  // Each makes the call that gives what this one needs, if only an export table has.
  bool get_its_context(const Call& call, const Deeds& deeds) {
    if (deeds.does(Verb::retains_primary)) primary_contexts_[deeds.created.bits].is_known = true;
    const auto primary = primary_contexts_.find(deeds.context);
    if (primary == primary_contexts_.end() || primary->second.is_known) return false;
    primary->second.is_known = true;
    return make(call, "cuDevicePrimaryCtxRetain", {primary->second.context, primary->second.device});
  }

  bool get_its_kernel(const Call& call, const Deeds& deeds) {
    const std::optional<UnlistedKernels::Found> found = kernels_.find_new(call, deeds);
    return found &&
           make(call, "cuModuleGetFunction", {found->kernel, found->module, {Kind::string, no_type, 0, found->name}});
  }

  struct Primary {
    Value context, device;
    bool is_known = false;  // to the replay
  };

  TimeOrder recorded_;
  const Process& process_;
  UnlistedKernels kernels_;
  EffectReader effects_;
  std::unordered_map<uint32_t, uint32_t> depths_;  // of each thread's last public call
  std::unordered_map<uint64_t, Primary> primary_contexts_;
  KeptCall made_;
  Call* put_off_ = nullptr;
};

}  // namespace

std::unique_ptr<CallSource> public_calls(Run& run, const Process& process) {
  return std::make_unique<PublicCalls>(run, process);
}

}  // namespace cudump::replay
