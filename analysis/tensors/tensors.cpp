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

[[gnu::noinline]] const Tensor* Tensors::search(uint64_t address) const {
  const auto behind = by_address_.upper_bound(address);
  if (behind == by_address_.begin()) return nullptr;
  auto& tensor = const_cast<Tensor&>(std::prev(behind)->second);
  if (!tensor.holds(address)) return nullptr;
  recent_[slot_of(address)] = &tensor;
  return &tensor;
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
  const bool has_its_place = next != by_address_.end() && next->first == address;
  if (has_its_place) {
    recent = &next->second;
    end_life(*recent, 0, ticks, observer);
    ++next;
  }
  while (next != by_address_.end() && next->first < address + size) {
    end_life(next->second, 0, ticks, observer);
    next->second.size = 0;
    spare_.push_back(by_address_.extract(std::exchange(next, std::next(next))));
  }
  if (has_its_place) return *recent;
  if (spare_.empty()) return *(recent = &by_address_.try_emplace(next, address)->second);
  spare_.back().key() = address;
  recent = &by_address_.insert(next, std::move(spare_.back()))->second;
  spare_.pop_back();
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
