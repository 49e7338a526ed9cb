// A call's effects, gathered for those who repeat it.
#pragma once

#include <bitset>

#include "replay/calls/handles.h"
#include "replay/memory/allocations.h"
#include "trace/effects/range.h"

namespace cudump::replay {

struct Deeds {
  std::bitset<verb_names.size()> verbs;
  uint64_t stream = 0;   // with the thread's own as 2
  uint64_t context = 0;  // that it makes current
  Value created, device;
  uint64_t owner = 0;  // of what it creates
  std::optional<HandleKey> destroyed;
  bool is_borrowed = false;

  const Kernel* kernel = nullptr;
  Value function;  // as the trace has it
  bool lacks_parameters = false;

  std::optional<Allocation> allocated;
  std::optional<Span> freed;  // empty if the call does not tell the size
  bool frees_reservation = false;
  uint64_t alias = 0, aliased = 0;
  std::vector<Range> reads, writes;
  std::vector<uint64_t> awaited;  // addresses

  bool involves_others = false;  // another process or API
  bool is_query = false;         // it changes nothing

  static Deeds of(const Call& call, EffectReader& effects);

  bool does(Verb verb) const { return verbs[static_cast<size_t>(verb)]; }
  bool does_any(std::initializer_list<Verb> some) const {
    return std::ranges::any_of(some, [&](Verb verb) { return does(verb); });
  }
  // The call has failed because of earlier work on the GPU.
  bool is_fault() const { return does(Verb::sticks) && !does(Verb::answers); }
  bool is_work() const { return does(Verb::queues) && does_any({Verb::launches, Verb::launches_graph, Verb::writes}); }

  // Keeps a count of the streams that are being captured into graphs. A capture ends in a call that fails too.
  void count_captures(const Call& call, int& open) const {
    if (does(Verb::begins_capture) && call.succeeded()) ++open;
    if (does(Verb::ends_capture) && open > 0) --open;
  }

 private:
  void take(const Call& call, const ResolvedEffect& effect);
  void take_launch(const Call& call, const ResolvedEffect& effect);
  void take_allocation(const Call& call, const ResolvedEffect& effect);
};

}  // namespace cudump::replay
