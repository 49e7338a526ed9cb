// The tracer's view of the device during one call. It only waits and reads, and keeps nothing for the next call.
#pragma once

#include <chrono>
#include <map>

#include "dump/data/request.h"
#include "dump/record/own_calls.h"

namespace cudump::data {

struct Allocation {
  uint64_t address = 0, size = 0;
  std::string global;  // its name, if it is a variable of the launched module
  // Of its reservation. A tensor may span several mappings there.
  uint64_t outer_begin = 0, outer_end = 0;

  uint64_t end() const { return address + size; }
};

class Device {
 public:
  bool is_capturing(CUstream stream);
  // Until the stream and its context are idle. It polls: the work may be waiting for the program's next call.
  Result<> wait(CUstream stream, std::chrono::seconds patience);
  Result<> wait_for_stream(CUstream stream, std::chrono::milliseconds patience);
  // Whether it is device, pinned, registered or managed memory.
  bool knows(uint64_t address);
  const Driver& driver() const { return driver_; }
  bool read(uint64_t address, std::span<char> into);

  // The pointers last as long as this object.
  const Allocation* allocation_at(uint64_t address);
  // The same for a word that is perhaps a pointer, also one just past the end.
  const Allocation* pointee_of(uint64_t word);
  // Quick where most words are numbers.
  const Allocation* pointee_of_data(uint64_t word);
  // From then on these win over the allocations that hold them.
  std::vector<const Allocation*> globals_of(const Launch& launch);
  std::vector<Capture::Attribute> function_attributes(const Launch& launch);

 private:
  CUfunction function_of(const void* handle);
  template <class Query>
  Result<> poll(std::chrono::steady_clock::time_point deadline, const Query& query);

  OwnCalls driver_;
  std::map<uint64_t, Allocation> allocations_, globals_;  // by their ends
  std::vector<bool> mapped_windows_;                      // by the upper half of an address
};

}  // namespace cudump::data
