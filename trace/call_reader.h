#pragma once

#include "trace/call_assembler.h"
#include "trace/trace.h"

namespace cudump {

// The calls of a trace, in the order that they began, each followed by those made inside it. One that creates an
// object or allocates memory counts from its end.
// Memory does not grow with the length of the trace.
class CallReader {
 public:
  explicit CallReader(Trace& trace);

  // Nothing at the end. The call lives until the next one is asked for, and the caller may change it.
  Call* next();

 private:
  struct Lane {
    Lane(const Process& owner, uint32_t number) : process(owner), records(owner.folder, number), assembler(owner) {}

    const Process& process;
    LaneReader records;
    CallAssembler assembler;
    std::optional<Record> held;  // read, but belongs to the next group
    std::span<Call> group;
    std::pair<int64_t, uint64_t> order;
  };

  bool assemble(Lane& lane);
  void advance(Lane& lane);

  Trace& trace_;
  std::vector<std::unique_ptr<Lane>> lanes_;
  std::vector<Lane*> ready_;  // a heap, earliest first
  Lane* current_ = nullptr;
  size_t position_ = 0;
  uint64_t seq_ = 0;
};

}  // namespace cudump
