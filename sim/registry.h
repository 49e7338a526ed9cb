#pragma once

#include <deque>
#include <set>
#include <vector>

namespace cudump::sim {

// The live objects of one kind. A handle is only ever looked up, so any value is safe to pass.
// The handle removed last is the next one handed out: the real driver reuses them too.
template <class Handle, class Object>
class Registry {
 public:
  Handle add(Object object) {
    if (spare_.empty()) spare_.push_back(&slots_.emplace_back());
    Object* slot = spare_.back();
    spare_.pop_back();
    *slot = std::move(object);
    return *live_.insert(reinterpret_cast<Handle>(slot)).first;
  }

  Object* find(Handle handle) { return live_.contains(handle) ? reinterpret_cast<Object*>(handle) : nullptr; }

  bool remove(Handle handle) {
    Object* slot = find(handle);
    if (!slot) return false;
    *slot = Object{};
    live_.erase(handle);
    spare_.push_back(slot);
    return true;
  }

  template <class Predicate>
  std::vector<Handle> where(Predicate matches) {
    std::vector<Handle> handles;
    for (Handle handle : live_) {
      if (matches(*find(handle))) handles.push_back(handle);
    }
    return handles;
  }

 private:
  std::deque<Object> slots_;
  std::vector<Object*> spare_;
  std::set<Handle> live_;
};

}  // namespace cudump::sim
