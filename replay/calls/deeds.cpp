#include "replay/calls/deeds.h"

#include "replay/calls/callee.h"
#include "trace/data/host_data.h"

namespace cudump::replay {
namespace {

Allocation::Kind allocation_kind(Allocators allocators) {
  using Kind = Allocation::Kind;
  if (allocators.has(Allocator::plain) || allocators.has(Allocator::pitched)) return Kind::plain;
  if (allocators.has(Allocator::stream_ordered) || allocators.has(Allocator::pool)) return Kind::stream_ordered;
  if (allocators.has(Allocator::pinned) || allocators.has(Allocator::managed)) return Kind::shared;
  if (allocators.has(Allocator::registered)) return Kind::registered;
  if (allocators.has(Allocator::graph)) return Kind::graph;
  if (allocators.has(Allocator::global)) return Kind::variable;
  if (allocators.has(Allocator::reserved)) return Kind::reserved;
  return allocators.has(Allocator::mapped) ? Kind::mapped : Kind::foreign;
}

bool has_outputs(const Call& call) {
  const std::optional<Callee> callee = Callee::of(call);
  for (size_t index = 0; callee && index < call.arguments.size(); ++index)
    if (callee->argument(index).passing.is_output) return true;
  return call.function->has_outputs;
}

bool only_asks(const Call& call, const Deeds& deeds) {
  auto others = deeds.verbs;
  for (const Verb verb : {Verb::polls, Verb::answers, Verb::tells_context, Verb::loads, Verb::shapes, Verb::includes})
    others[static_cast<size_t>(verb)] = false;
  const bool exchanges = call.arguments.size() == 1 && call.arguments.front().kind == Kind::in_out;
  return others.none() && !exchanges && has_outputs(call);
}

}  // namespace

void Deeds::take_launch(const Call& call, const ResolvedEffect& effect) {
  const Operand named = effect.number(Operand::function) != 0 ? Operand::function : Operand::kernel;
  function = effect.recorded(named);
  kernel = call.process->kernel_of(function);
  const Value pointers = effect[Operand::parameters];
  lacks_parameters |= pointers.kind == Kind::unread && pointers.bits != 0;
}

void Deeds::take_allocation(const Call& call, const ResolvedEffect& effect) {
  const Allocation::Kind kind = allocation_kind(effect.allocators);
  involves_others |= kind == Allocation::Kind::foreign;
  const uint64_t address = effect.number(Operand::address);
  const uint64_t size =
      capped_product(effect.number(Operand::size, call.tag(variable_size_tag)), effect.number(Operand::rows, 1));
  if (address != 0 && size != 0) allocated = Allocation{{address, capped_sum(address, size)}, kind, address};
}

void Deeds::take(const Call& call, const ResolvedEffect& effect) {
  verbs[static_cast<size_t>(effect.verb)] = true;
  const uint64_t address = effect.number(Operand::address);
  switch (effect.verb) {
    case Verb::queues:
      stream = effect.number(Operand::stream);
      if (stream == 0 && call.function->per_thread_stream) stream = 2;
      break;
    case Verb::sets_context:
    case Verb::pushes_context: context = effect.number(Operand::context); break;
    case Verb::creates:
      created = effect[Operand::object];
      device = effect[Operand::device];
      owner = effect.number(Operand::owner);
      is_borrowed = effect.has(Operand::borrowed);
      involves_others |= effect.has(Operand::imported);
      break;
    case Verb::destroys:
      if (!effect.has(Operand::counted)) destroyed = HandleKey::of(effect[Operand::object], *call.process);
      break;
    case Verb::launches: take_launch(call, effect); break;
    case Verb::allocates: take_allocation(call, effect); break;
    case Verb::frees:
      if (address != 0) freed = Span{address, capped_sum(address, effect.number(Operand::size))};
      frees_reservation = effect.allocators.has(Allocator::reserved);
      break;
    case Verb::aliases:
      alias = address;
      aliased = effect.number(Operand::from);
      break;
    case Verb::reads: reads.push_back(Range::of(effect)); break;
    case Verb::writes: writes.push_back(Range::of(effect)); break;
    case Verb::waits_for:
      if (address != 0) awaited.push_back(address);
      break;
    // Kernels of this process may write an array or a decompressed range unseen, and it may ask for its own handle.
    case Verb::shares:
      involves_others |=
          !effect.has(Operand::array) && !does_any({Verb::queues, Verb::retains, Verb::makes_synchronous});
      break;
    default: break;
  }
}

Deeds Deeds::of(const Call& call, EffectReader& effects) {
  Deeds deeds;
  effects.for_each(call, [&](const ResolvedEffect& effect) { deeds.take(call, effect); });
  deeds.is_query = only_asks(call, deeds);
  return deeds;
}

}  // namespace cudump::replay
