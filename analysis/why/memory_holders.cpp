// What held a device's memory when a request was refused.
#include <algorithm>

#include "analysis/check/explain/explain.h"
#include "analysis/model/process_state.h"
#include "analysis/why/inquiry.h"
#include "base/sorting.h"

namespace cudump::why {
namespace {

class MemoryLedger final : model::Observer {
 public:
  explicit MemoryLedger(StackFormat& stacks) : stacks_(stacks) {}

  void observe(const Call& call) {
    call_ = &call;
    state_.observe(call, effects_);
    if (!call.succeeded()) return;
    effects_.for_each(call, [&](const ResolvedEffect& effect) {
      if (effect.verb != Verb::keeps && effect.verb != Verb::trims) return;
      Pools& pools = pools_[state_.handles().device_of(state_.objects().known_handle(effect[Operand::object]))];
      const uint64_t size = effect.number(Operand::size);
      if (effect.verb == Verb::keeps) pools.threshold = size;
      if (effect.verb == Verb::trims) pools.reserved = std::min(pools.reserved, std::max(pools.used, size));
    });
  }

  Shortage shortage(const Call& refused) {
    Shortage found{.device = state_.handles().device_of(state_.handles().current_context(refused))};
    effects_.for_each(refused, [&](const ResolvedEffect& effect) {
      if (effect.verb != Verb::allocates && effect.verb != Verb::creates) return;
      found.asked = capped_product(effect.number(Operand::size), effect.number(Operand::rows, 1));
      found.is_on_host = effect.has_kind("pinned") || effect.has_kind("registered");
    });
    std::map<std::string_view, Answer::Holder> by_place;
    for (const auto& [id, block] : alive_) {
      if (block.device != found.device && found.device != model::unknown_device) continue;
      Answer::Holder& holder = by_place.try_emplace(block.place, Answer::Holder{block.place}).first->second;
      holder.bytes = capped_sum(holder.bytes, block.bytes);
      ++holder.blocks;
      found.held = capped_sum(found.held, block.bytes);
    }
    for (auto& [place, holder] : by_place) found.holders.push_back(std::move(holder));
    sort_stably(found.holders, std::greater(), &Answer::Holder::bytes);
    const Pools& pools = pools_[found.device];
    found.kept_in_pools = std::max(std::min(pools.reserved, pools.threshold), pools.used) - pools.used;
    return found;
  }

 private:
  struct Held {
    int device;
    uint64_t bytes;
    std::string place;
    bool is_pooled;
  };
  // A device's pools count as one. They give back what is beyond their threshold when the host next waits.
  struct Pools {
    uint64_t used = 0, reserved = 0, threshold = 0;
  };

  void took(const model::Block& block) override {
    const model::Allocation* const allocation = state_.memory().find(block.id);
    const Origin origin = stacks_.origin_of(*call_);
    const bool is_pooled = allocation && allocation->is_stream_ordered();
    alive_[block.id] = {block.device, block.bytes, origin ? origin.text() : "by " + block.maker->name, is_pooled};
    if (!is_pooled) return;
    Pools& pools = pools_[block.device];
    pools.used += block.bytes;
    pools.reserved = std::max(pools.reserved, pools.used);
  }

  void gave_back(ObjectId id) override {
    const auto block = alive_.extract(id);
    if (block && block.mapped().is_pooled) pools_[block.mapped().device].used -= block.mapped().bytes;
  }

  StackFormat& stacks_;
  EffectReader effects_;
  model::ProcessState state_{*this};
  const Call* call_ = nullptr;
  std::unordered_map<ObjectId, Held> alive_;
  std::map<int, Pools> pools_;
};

}  // namespace

std::optional<Shortage> shortage_at(Run& run, const Process& process, uint64_t seq, StackFormat& stacks) {
  const std::unique_ptr<CallSource> source = run.read();
  const Call* const refused = source->skip_to(seq);
  if (!refused || !EffectReader().has(*refused, Verb::lacks_memory)) return std::nullopt;
  MemoryLedger ledger(stacks);
  check::read_again(run, process, seq - 1, [&](const Call& call) { ledger.observe(call); });
  return ledger.shortage(*refused);
}

}  // namespace cudump::why
