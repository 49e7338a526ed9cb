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
  recent_[address_slot(address)] = &tensor;
  return &tensor;
}

inline void Tensors::set_edges(const Tensor& tensor, ByAddress::iterator place) {
  edges_[address_slot(tensor.address)] = edges_[address_slot(tensor.end())] = place;
}

inline Tensors::ByAddress::iterator Tensors::first_ending_behind(uint64_t address) {
  if (const auto near = edges_[address_slot(address)]; near != ByAddress::iterator()) {
    if (near->first == address) return near;
    if (near->second.end() == address) return std::next(near);
  }
  const auto next = by_address_.lower_bound(address);
  return next != by_address_.begin() && std::prev(next)->second.end() > address ? std::prev(next) : next;
}

// One that is still alive there has ended untold.
Tensors::ByAddress::iterator Tensors::make_room(uint64_t address, uint64_t size, uint64_t ticks,
                                                TensorObserver& observer) {
  const auto displace = [&](Tensor& tensor) {
    end_life(tensor, 0, ticks, observer);
    set_edges(tensor, {});
  };
  const auto first = first_ending_behind(address);
  const bool has_its_place = first != by_address_.end() && first->first == address;
  if (has_its_place) displace(first->second);
  if (has_its_place && size <= first->second.size) return first;
  auto next = has_its_place ? std::next(first) : first;
  while (next != by_address_.end() && next->first < address + size) {
    displace(next->second);
    next->second.size = 0;
    spare_.push_back(by_address_.extract(std::exchange(next, std::next(next))));
  }
  if (has_its_place) return first;
  if (spare_.empty()) return by_address_.try_emplace(next, address);
  spare_.back().key() = address;
  const auto placed = by_address_.insert(next, std::move(spare_.back()));
  spare_.pop_back();
  return placed;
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
  const auto place = make_room(event.address, size, event.ticks, observer);
  Tensor& tensor = place->second;
  ++births_;
  tensor = {births_, event.address, size, event.python_stack, 0, event.device, true};
  set_edges(tensor, place);
  recent_[address_slot(tensor.address)] = &tensor;
  observer.born(tensor, event.ticks);
}

}  // namespace cudump::model
