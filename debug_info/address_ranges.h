#pragma once

#include <cstdint>
#include <map>

namespace cudump {

// Ranges of code that do not overlap. Of those with one start, the first stays.
template <class Item>
class AddressRanges {
 public:
  void add(uint64_t start, uint64_t end, const Item& item) {
    // Linkers move what they discard to address 0.
    if (start != 0 && start < end) by_start_.try_emplace(start, end, item);
  }

  Item* find(uint64_t address) {
    auto after = by_start_.upper_bound(address);
    if (after == by_start_.begin()) return nullptr;
    auto& [end, item] = (--after)->second;
    return address < end ? &item : nullptr;
  }

 private:
  std::map<uint64_t, std::pair<uint64_t, Item>> by_start_;
};

}  // namespace cudump
