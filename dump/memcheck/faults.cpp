#include "dump/memcheck/faults.h"

#include <valgrind/memcheck.h>

namespace cudump::memcheck {

bool Faults::has_room() const {
  constexpr size_t most_in_a_call = 16;
  return faults_.size() < most_in_a_call;
}

bool Faults::check(const void* address, size_t size, Need need, const Place& place) {
  const bool unaddressable = VALGRIND_CHECK_MEM_IS_ADDRESSABLE(address, size) != 0;
  if (!unaddressable && (need == Need::addressable || VALGRIND_CHECK_MEM_IS_DEFINED(address, size) == 0)) return true;
  if (has_room()) faults_.push_back({place(), address, size, 0, unaddressable});
  return false;
}

bool Faults::check(uint64_t value, const Place& place) {
  if (is_defined(value)) return true;
  if (has_room()) faults_.push_back({place(), nullptr, sizeof value, value, false});
  return false;
}

bool is_defined(uint64_t value) { return VALGRIND_CHECK_MEM_IS_DEFINED(&value, sizeof value) == 0; }

void mark_defined(const void* address, size_t size) { VALGRIND_MAKE_MEM_DEFINED_IF_ADDRESSABLE(address, size); }

}  // namespace cudump::memcheck
