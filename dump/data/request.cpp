#include "dump/data/request.h"

#include "dump/record/lanes.h"
#include "dump/record/live_effects.h"
#include "dump/record/slow_path.h"
#include "formatters/kernels.h"

namespace cudump::data {
namespace {

void add_numbers(const Value& value, std::vector<uint64_t>& numbers) {
  if (!has_body(value.kind)) return numbers.push_back(value.bits);
  for_each_field(value, [&](uint8_t /*index*/, const Value& field) { add_numbers(field, numbers); });
  for_each_child(value, [&](const Value& child) { add_numbers(child, numbers); });
  // A member that the headers lack.
  if (value.kind == Kind::opaque || value.kind == Kind::bytes)
    for (size_t at = 0; at + sizeof(uint32_t) <= value.body.size(); at += sizeof(uint32_t))
      numbers.push_back(load<uint32_t>(&value.body[at]));
}

std::vector<Capture::Attribute> attributes_of(const Value& list) {
  std::vector<Capture::Attribute> attributes;
  for_each_child(list, [&](const Value& attribute) {
    std::vector<uint64_t> numbers;
    add_numbers(attribute, numbers);
    if (!numbers.empty()) attributes.push_back({numbers.front(), {numbers.begin() + 1, numbers.end()}});
  });
  return attributes;
}

void read_parameters(const ResolvedEffect& effect, Launch& launch) {
  const Value given = parameters_of(effect);
  const std::vector<KernelParameter>& layout = launch.kernel.parameters;
  std::vector<std::string>& parameters = launch.configuration.parameters;
  if (given.kind == Kind::parameters)
    for_each_child(given.items(), [&](const Value& value) {
      if (value.kind == Kind::unread || parameters.size() == layout.size()) return;
      const size_t size = layout[parameters.size()].size;
      parameters.emplace_back(parameter_bytes(value, size)).resize(size);
    });
  launch.has_parameters = parameters.size() == layout.size();
}

Launch launch_of(const ResolvedEffect& effect) {
  const auto number = [&](Operand operand) { return static_cast<uint32_t>(effect.number(operand)); };
  const uint64_t function = effect.number(Operand::function);
  Launch launch{reinterpret_cast<const void*>(function != 0 ? function : effect.number(Operand::kernel)),
                {{number(Operand::grid_x), number(Operand::grid_y), number(Operand::grid_z)},
                 {number(Operand::block_x), number(Operand::block_y), number(Operand::block_z)},
                 number(Operand::shared),
                 effect.has(Operand::cooperative),
                 attributes_of(effect[Operand::attributes])}};
  const auto& kernels = KernelRegistry::get().by_handle;
  const auto known = kernels.find(launch.handle);
  if (known == kernels.end()) return launch;
  launch.kernel = known->second->kernel;
  launch.image = known->second->image;
  // The oldest launch calls have no block: it was set before, as were the parameters.
  if (known->second->has_layout && effect.has(Operand::block_x)) read_parameters(effect, launch);
  return launch;
}

void add_allocation(const ResolvedEffect& effect, Request& request) {
  constexpr Allocators fresh{Allocator::plain, Allocator::pitched, Allocator::stream_ordered, Allocator::pool,
                             Allocator::mapped};
  const bool is_fresh = fresh.has(effect.allocators.first());
  if (is_fresh || effect.allocators.has(Allocator::managed) || effect.allocators.has(Allocator::global))
    request.allocated.push_back({effect.number(Operand::address),
                                 effect.number(Operand::size) * effect.number(Operand::rows, 1), is_fresh,
                                 effect.allocators.has(Allocator::mapped)});
}

Request read(const Wrapper& wrapper, void* args, bool succeeded) {
  Request request;
  Range source;
  for_each_live_effect(wrapper, args, succeeded, [&](const Call& call, const ResolvedEffect& effect) {
    if (effect.verb == Verb::queues) {
      request.queues = true;
      request.stream = reinterpret_cast<CUstream>(effect.number(Operand::stream));
      if (!request.stream && call.function->per_thread_stream) request.stream = CU_STREAM_PER_THREAD;
    }
    request.launches_graph |= effect.verb == Verb::launches_graph;
    if (effect.verb == Verb::launches) request.launches.push_back(launch_of(effect));
    if (effect.verb == Verb::allocates) add_allocation(effect, request);
    if (effect.verb == Verb::frees && !effect.allocators.has(Allocator::reserved))
      request.freed.push_back({effect.number(Operand::address), effect.number(Operand::size, 1), false});
    if (effect.verb == Verb::reads) source = Range::of(effect);
    // With the elements of an array as its unit, the size is not known here.
    if (effect.verb != Verb::writes || effect.has(Operand::element_of)) return;
    request.writes.push_back(Range::of(effect));
    if (effect.has(Operand::copy)) request.copies.push_back({source, request.writes.back()});
  });
  return request;
}

}  // namespace

Request Request::before(const Wrapper& wrapper, void* args) {
  if (!this_thread.lane) take_lane();  // kernels are looked up through it
  Request request = read(wrapper, args, false);
  bool has_learnt = false;
  // The layout is needed before the first launch, so the handle is trusted as the driver is about to trust it.
  for (const Launch& launch : request.launches)
    has_learnt |= !launch.has_parameters && kernel_with_layout(launch.handle, true);
  return has_learnt ? read(wrapper, args, false) : request;
}

Request Request::after_success(const Wrapper& wrapper, void* args) { return read(wrapper, args, true); }

}  // namespace cudump::data
