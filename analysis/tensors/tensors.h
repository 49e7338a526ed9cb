// The tensors of a process: allocations inside the driver's, of which an allocator has told.
#pragma once

#include <map>

#include "analysis/model/address_space.h"
#include "trace/read/tensor_reader.h"

namespace cudump::model {

struct Tensor {
  uint64_t number = 0;  // from 1, in the order of birth
  uint64_t address = 0, size = 0;
  uint32_t born_stack = 0, freed_stack = 0;  // ids of Python stacks, or 0
  int device = 0;
  bool is_alive = false;

  uint64_t end() const { return address + size; }
  bool holds(uint64_t place) const { return place - address < size; }
};

class TensorObserver {
 public:
  virtual ~TensorObserver() = default;
  virtual void born(const Tensor& /*tensor*/, uint64_t /*ticks*/) {}
  virtual void freed(const Tensor& /*tensor*/, uint64_t /*ticks*/) {}
  // The allocator has found no room, and gives the program an error.
  virtual void refused(const TimedTensorEvent& /*request*/) {}
};

// It grows with the addresses in use, not with the run.
class Tensors {
 public:
  // Until then there are none.
  void follow(Run& run, const Process& process);
  bool is_followed() const { return reader_ != nullptr; }

  // Takes in what happened up to a time.
  void advance(uint64_t ticks, TensorObserver& observer) {
    while (reader_ && reader_->has_event_until(ticks)) apply(reader_->take(), observer);
  }

  // The tensor that holds an address. A freed one counts until some of its bytes are handed out again.
  const Tensor* at(uint64_t address) const {
    const Tensor* const recent = recent_[address_slot(address)];
    return recent && recent->holds(address) ? recent : search(address);
  }
  const Tensor* alive_at(uint64_t address) const {
    const Tensor* const found = at(address);
    return found && found->is_alive ? found : nullptr;
  }
  bool has_any_within(uint64_t address, uint64_t size) const {
    const auto first = by_address_.lower_bound(address);
    return first != by_address_.end() && first->first - address < size;
  }
  uint64_t births() const { return births_; }

  template <class Visit>
  void for_each_alive(Visit&& visit) const {
    for (const auto& [address, tensor] : by_address_)
      if (tensor.is_alive) visit(tensor);
  }

 private:
  using ByAddress = std::map<uint64_t, Tensor>;

  const Tensor* search(uint64_t address) const;
  ByAddress::iterator first_ending_behind(uint64_t address);
  void set_edges(const Tensor& tensor, ByAddress::iterator place);
  void apply(const TimedTensorEvent& event, TensorObserver& observer);
  ByAddress::iterator make_room(uint64_t address, uint64_t size, uint64_t ticks, TensorObserver& observer);

  std::unique_ptr<TensorReader> reader_;
  ByAddress by_address_;
  // Nearly every tensor starts where an earlier one starts or ends. Places with no tensor are value-initialised.
  std::vector<ByAddress::iterator> edges_ = std::vector<ByAddress::iterator>(address_slots);
  // Those that were overlapped, with no size. They are used again and never freed, so that `recent_` may point at them.
  std::vector<ByAddress::node_type> spare_;
  // Where an address was last found. Most come again, and most tensors lie where an earlier one did.
  mutable std::vector<Tensor*> recent_ = std::vector<Tensor*>(address_slots);
  uint64_t births_ = 0;
};

}  // namespace cudump::model
