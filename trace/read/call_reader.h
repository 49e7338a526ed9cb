#pragma once

#include <chrono>

#include "trace/calls/call_assembler.h"
#include "trace/read/trace.h"

namespace cudump {

// The calls of a trace, in the order that they began, each followed by those made inside it. One that creates an
// object or allocates memory counts from its end.
// Memory does not grow with the length of the trace.
// When following, a call that has been in flight for a second is given unfinished, and again if it finishes.
class CallReader final : public CallSource {
 public:
  CallReader(Trace& trace, bool follow);

  Call* next() override;
  Call* skip_to(uint64_t seq) override;
  bool poll() override;

 private:
  struct Lane {
    Lane(const Process& owner, uint32_t number) : process(owner), records(owner, number), assembler(owner) {}

    const Process& process;
    LaneReader records;
    CallAssembler assembler;
    std::optional<Record> held;  // read, but belongs to the next group
    std::span<Call> group;
    std::pair<int64_t, uint64_t> order;
    bool has_values = true;
    bool running = false;
    std::optional<std::chrono::steady_clock::time_point> stalled_since;
    size_t shown_in_flight = 0;  // calls of the group in hand
  };

  bool assemble(Lane& lane);
  void advance(Lane& lane);
  void make_ready(Lane& lane, std::span<Call> group);
  bool open_lanes();
  Call* step();
  Call* with_values(Call* call);

  Trace& trace_;
  bool follow_;
  bool skipping_ = false;
  std::map<std::pair<const Process*, uint32_t>, Lane> lanes_;
  std::vector<Lane*> ready_;  // a heap, earliest first
  Lane* current_ = nullptr;
  size_t position_ = 0;
  uint64_t seq_ = 0;
};

}  // namespace cudump
