#include "analysis/memory/ledger.h"

#include <algorithm>

namespace cudump::memory {

Ledger::Ledger(Run& run, const Process& process, StackFormat& stacks) : process_(process), lines_(process, stacks) {
  state_.follow_tensors(run, process);
}

bool Ledger::observe(const Call& call) {
  state_.observe_tensors_before(call);
  keep_time(call);
  call_ = &call;
  has_changed_blocks_ = false;
  is_work_ = false;
  state_.observe(call, effects_);
  if (call.failed() && effects_.has(call, Verb::lacks_memory)) note_refusal(call);
  // Work is most of the calls that have effects, and neither maps memory nor sets up a pool.
  if (call.succeeded() && !is_work_) effects_.for_each(call, [&](const ResolvedEffect& effect) { apply(effect); });
  return has_changed_blocks_;
}

void Ledger::observe(Call& outline, CallSource& source) {
  const uint64_t key = key_of(outline.body, mix(state_.era(), uint64_t{outline.thread} << 32 | outline.depth));
  if (idle_calls_.find(key)) {
    state_.observe_tensors_before(outline);
    keep_time(outline);
    return;
  }
  if (!source.add_values(outline)) return;
  observe(outline);
  if (state_.was_idle()) idle_calls_.place(key);
}

void Ledger::finish() {
  state_.observe_tensors_until(UINT64_MAX);
  for (auto& [number, device] : devices_) {
    device.blocks.sample(call_time_);
    device.tensors.advance(now().time);
  }
}

Request Ledger::request_of(const Call& call) {
  Request request{.device = state_.handles().device_of(state_.handles().current_context(call))};
  effects_.for_each(call, [&](const ResolvedEffect& effect) {
    if (effect.verb != Verb::allocates && effect.verb != Verb::creates) return;
    request.bytes = capped_product(effect.number(Operand::size), effect.number(Operand::rows, 1));
    request.is_on_host = effect.allocators.has(Allocator::pinned) || effect.allocators.has(Allocator::registered);
  });
  return request;
}

void Ledger::keep_time(const Call& call) {
  seq_ = call.seq;
  call_time_ = std::max(call_time_, call.start_time() - process_.start_time());
}

void Ledger::keep_time(uint64_t ticks) {
  tensor_time_ = std::max(tensor_time_, process_.time_of(ticks) - process_.start_time());
}

void Ledger::note_refusal(const Call& call) {
  const Request request = request_of(call);
  Device& device = devices_[request.device];
  device.blocks.note_refusal({seq_, call_time_});
  if (!request.is_on_host) device.tensors.note_refusal({device.tensors.now(now()), call.start_ticks, request.bytes});
}

void Ledger::apply(const ResolvedEffect& effect) {
  if (effect.verb == Verb::allocates && effect.allocators.has(Allocator::mapped)) {
    const auto block = unmapped_blocks_.extract(state_.objects().known_handle(effect[Operand::from]));
    const ObjectId reservation = state_.objects().memory(effect.number(Operand::address)).object;
    if (block) join_segment(reservation, block.key(), block.mapped());
  }
  if (effect.verb != Verb::keeps && effect.verb != Verb::trims) return;
  const int device = state_.handles().device_of(state_.objects().known_handle(effect[Operand::object]));
  if (effect.verb == Verb::keeps) pool_thresholds_[device] = effect.number(Operand::size);
  if (effect.verb == Verb::trims && devices_.contains(device))
    devices_[device].blocks.trim_pools(effect.number(Operand::size));
}

uint64_t Ledger::kept_in_pools(int device) const {
  if (!devices_.contains(device) || !pool_thresholds_.contains(device)) return 0;
  return devices_.at(device).blocks.kept_in_pools(pool_thresholds_.at(device));
}

void Ledger::took(const model::Block& block) {
  const model::Allocation* const allocation = state_.memory().find(block.id);
  const bool is_pooled = allocation && allocation->is_stream_ordered();
  const LineId line = lines_.of_allocation(*call_, *block.maker);
  devices_[block.device].blocks.take({block, line, is_pooled}, {seq_, call_time_});
  has_changed_blocks_ = true;
  if (allocation)
    join_segment(block.id, block.id, block.bytes);
  else
    unmapped_blocks_[block.id] = block.bytes;
}

void Ledger::gave_back(ObjectId id) {
  for (auto& [number, device] : devices_) has_changed_blocks_ |= device.blocks.give_back(id, {seq_, call_time_});
  unmapped_blocks_.erase(id);
  leave_segment(id);
}

void Ledger::join_segment(ObjectId segment_id, ObjectId block, uint64_t bytes) {
  Segment& segment = segments_[segment_id];
  segment.blocks[block] = bytes;
  segment_of_block_[block] = segment_id;
  if (segment.tensors_device) devices_[*segment.tensors_device].tensors.reserve(bytes, now());
}

void Ledger::leave_segment(ObjectId block) {
  const auto place = segment_of_block_.extract(block);
  if (!place) return;
  Segment& segment = segments_[place.mapped()];
  if (segment.tensors_device) devices_[*segment.tensors_device].tensors.release(segment.blocks[block], now());
  segment.blocks.erase(block);
  if (segment.blocks.empty()) segments_.erase(place.mapped());
}

void Ledger::meet(const model::Operation& operation, const model::Occasion& occasion) {
  const bool is_launch = operation.verb == Verb::launches || operation.verb == Verb::launches_graph;
  if (!occasion.call.succeeded() || !(is_launch || operation.verb == Verb::writes)) return;
  is_work_ = true;
  for (auto& [number, device] : devices_) device.tensors.note_work();
}

void Ledger::born(const model::Tensor& tensor, uint64_t ticks) {
  keep_time(ticks);
  Device& device = devices_[tensor.device];
  const auto found = segments_.find(state_.objects().memory(tensor.address).object);
  if (found != segments_.end() && !found->second.tensors_device) {
    auto& [id, segment] = *found;
    segment.tensors_device = tensor.device;
    device.maps_tensors |= !segment.blocks.contains(id);
    for (const auto& [block, bytes] : segment.blocks) device.tensors.reserve(bytes, now());
  }
  device.tensors.add(lines_.of_tensor(tensor.born_stack), tensor.size, now());
}

void Ledger::freed(const model::Tensor& tensor, uint64_t ticks) {
  keep_time(ticks);
  devices_[tensor.device].tensors.remove(lines_.of_tensor(tensor.born_stack), tensor.size, now());
}

void Ledger::refused(const TimedTensorEvent& request) {
  keep_time(request.ticks);
  TensorAccount& tensors = devices_[request.device].tensors;
  tensors.note_refusal({tensors.now(now()), request.ticks, request.size, lines_.of_tensor(request.python_stack)});
}

}  // namespace cudump::memory
