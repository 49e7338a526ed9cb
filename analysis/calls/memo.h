// Remembers what was worked out for recent keys, such as the bodies of calls, in memory of a fixed size.
#pragma once

#include <cstdint>
#include <vector>

#include "base/numbers.h"
#include "trace/calls/call.h"

namespace cudump {

// A key is a hash. The key 0 is never remembered. Values lie in the order of their first use, so the few that most
// runs have take few pages, and a program's loop goes through them in a row.
template <class T, size_t slot_count = 4096>
class Memo {
 public:
  Memo() {
    slots_.reserve(slot_count + 1);  // so that values never move
    slots_.emplace_back();
  }
  Memo(Memo&&) noexcept = default;
  Memo& operator=(Memo&&) noexcept = default;

  T* find(uint64_t key) {
    Slot& slot = slots_[places_[key % slot_count]];
    return slot.key == key && key != 0 ? &slot.value : nullptr;
  }
  // The value is still that of whichever key had the place, so that its memory can be used again.
  T& place(uint64_t key) {
    uint16_t& place = places_[key % slot_count];
    if (place == 0) [[unlikely]]
      place = add_slot();
    Slot& slot = slots_[place];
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
  static_assert(slot_count <= UINT16_MAX);
  struct Slot {
    uint64_t key = 0;
    T value{};
  };

  [[gnu::noinline]] uint16_t add_slot() {
    slots_.emplace_back();
    return static_cast<uint16_t>(slots_.size() - 1);
  }

  std::vector<uint16_t> places_ = std::vector<uint16_t>(slot_count);
  std::vector<Slot> slots_;  // The first stays empty, for keys that have no place yet.
};

inline uint64_t key_of(const Function& function) { return mix(reinterpret_cast<uintptr_t>(&function), 0); }

// Equal for calls with one body that come in the same circumstances.
inline uint64_t key_of(uint64_t body, uint64_t circumstances) { return body == 0 ? 0 : mix(body, circumstances); }

}  // namespace cudump
