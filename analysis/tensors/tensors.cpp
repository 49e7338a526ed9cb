#include "analysis/tensors/tensors.h"

namespace cudump::model {
namespace {

void end_life(Tensor& tensor, uint32_t python_stack, uint64_t ticks, TensorObserver& observer) {
  if (!tensor.is_alive) return;
  tensor.is_alive = false;
  tensor.freed_stack = python_stack;
  observer.freed(tensor, ticks);
}

}  // namespace

void Tensors::follow(Run& run, const Process& process) {
  if (has_tensors(process)) reader_ = std::make_unique<TensorReader>(run, process);
}

const Tensor* Tensors::search(uint64_t address) const {
  const auto behind = by_address_.upper_bound(address);
  if (behind == by_address_.begin()) return nullptr;
  auto& tensor = const_cast<Tensor&>(std::prev(behind)->second);
  if (tensor.address == address) recent_[slot_of(address)] = &tensor;
  return address < tensor.end() ? &tensor : nullptr;
}

// One that is still alive there has ended untold.
Tensor& Tensors::make_room(uint64_t address, uint64_t size, uint64_t ticks, TensorObserver& observer) {
  Tensor*& recent = recent_[slot_of(address)];
  if (recent && recent->address == address && size <= recent->size) {
    end_life(*recent, 0, ticks, observer);
    return *recent;
  }
  auto next = by_address_.lower_bound(address);
  if (next != by_address_.begin() && std::prev(next)->second.end() > address) --next;
  decltype(by_address_)::node_type spare;
  while (next != by_address_.end() && next->first < address + size) {
    end_life(next->second, 0, ticks, observer);
    recent_[slot_of(next->first)] = nullptr;
    const auto overlapped = next;
    ++next;
    spare = by_address_.extract(overlapped);
  }
  if (spare) spare.key() = address;
  const auto placed = spare ? by_address_.insert(next, std::move(spare)) : by_address_.try_emplace(next, address);
  recent = &placed->second;
  return *recent;
}

void Tensors::apply(const TimedTensorEvent& event, TensorObserver& observer) {
  if (event.kind == TensorEvent::Kind::refused) return observer.refused(event);
  if (event.kind == TensorEvent::Kind::freed) {
    auto* const tensor = const_cast<Tensor*>(at(event.address));
    if (tensor && tensor->address == event.address) end_life(*tensor, event.python_stack, event.ticks, observer);
    return;
  }
  const uint64_t size = std::min(event.size, UINT64_MAX - event.address);
  if (event.kind != TensorEvent::Kind::born || size == 0) return;
  Tensor& tensor = make_room(event.address, size, event.ticks, observer);
  ++births_;
  tensor = {births_, event.address, size, event.python_stack, 0, event.device, true};
  observer.born(tensor, event.ticks);
}

}  // namespace cudump::model
