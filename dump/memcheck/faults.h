// Asks Memcheck about memory while its reports are off, and keeps what is wrong to be reported later.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "dump/record/wrapper.h"

namespace cudump::memcheck {

struct Fault {
  std::string place;    // "pCopy.srcHost, row 2"
  const void* address;  // null for a `value`
  size_t size;
  uint64_t value;  // a copy of a value is as undefined as the original
  bool unaddressable;
};

class Faults {
 public:
  enum class Need : uint8_t { addressable, defined };
  using Place = std::function<std::string()>;

  // Each is true if nothing is wrong.
  bool check(const void* address, size_t size, Need need, const Place& place);
  bool check(uint64_t value, const Place& place);

  const std::vector<Fault>& all() const { return faults_; }

 private:
  bool has_room() const;

  std::vector<Fault> faults_;
};

bool is_defined(uint64_t value);
// Bytes that are not addressable stay so.
void mark_defined(const void* address, size_t size);

// The host memory that a call's `reads` and `writes` effects touch.
void check_copies(const Process& process, const Wrapper& wrapper, void* args, Faults& faults);
void mark_copies(const Process& process, const Wrapper& wrapper, void* args, bool succeeded);

}  // namespace cudump::memcheck
