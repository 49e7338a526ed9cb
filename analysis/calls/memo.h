// Remembers what was worked out for recent keys, such as the bodies of calls, in memory of a fixed size.
#pragma once

#include <cstdint>
#include <vector>

#include "base/numbers.h"
#include "trace/calls/call.h"

namespace cudump {

// A key is a hash. The key 0 is never remembered.
template <class T>
class Memo {
 public:
  T* find(uint64_t key) {
    Slot& slot = slots_[key % slot_count];
    return slot.key == key && key != 0 ? &slot.value : nullptr;
  }
  // The value is still that of whichever key had the place, so that its memory can be used again.
  T& place(uint64_t key) {
    Slot& slot = slots_[key % slot_count];
    slot.key = key;
    return slot.value;
  }
  template <class Visit>
  void for_each(Visit&& visit) {
    for (Slot& slot : slots_) visit(slot.value);
  }
  template <class Work>
  T& get(uint64_t key, Work&& work) {
    if (T* known = find(key)) return *known;
    return place(key) = work();
  }

 private:
  struct Slot {
    uint64_t key = 0;
    T value{};
  };
  static constexpr size_t slot_count = 4096;

  std::vector<Slot> slots_ = std::vector<Slot>(slot_count);
};

inline uint64_t key_of(const Function& function) { return mix(reinterpret_cast<uintptr_t>(&function), 0); }

// Equal for calls with one body that come in the same circumstances.
inline uint64_t key_of(uint64_t body, uint64_t circumstances) { return body == 0 ? 0 : mix(body, circumstances); }

}  // namespace cudump
