#pragma once

#include <deque>

#include "analysis/model/objects.h"

namespace cudump::model {

// A value for some of the objects. Ids are dense, so this takes fewer cache misses than a hash table.
// Values stay in place, and the room of an erased one is used again.
template <class T>
class ObjectTable {
 public:
  T* find(ObjectId id) const { return id < values_.size() ? values_[id] : nullptr; }

  T& operator[](ObjectId id) {
    if (id >= values_.size()) values_.resize(id + 1);
    if (values_[id]) return *values_[id];
    if (spare_.empty()) spare_.push_back(&room_.emplace_back());
    values_[id] = spare_.back();
    spare_.pop_back();
    return *values_[id];
  }

  void erase(ObjectId id) {
    if (!find(id)) return;
    *spare_.emplace_back(std::exchange(values_[id], nullptr)) = T{};
  }

  bool empty() const { return room_.size() == spare_.size(); }

  template <class Visit>
  void for_each(Visit&& visit) const {
    for (ObjectId id = 0; id < values_.size(); ++id)
      if (values_[id]) visit(id, *values_[id]);
  }

 private:
  std::vector<T*> values_, spare_;
  std::deque<T> room_;
};

}  // namespace cudump::model
