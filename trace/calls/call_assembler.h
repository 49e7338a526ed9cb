#pragma once

#include <span>

#include "trace/calls/call.h"
#include "trace/format/record.h"

namespace cudump {

// Joins the enter and leave records of one lane into groups: an outermost call, then the calls made inside it.
// Live text and the reading of a trace both go through it, which is why they agree.
class CallAssembler {
 public:
  explicit CallAssembler(const Process& process) : process_(process) {}

  // True if the record cannot belong to the group in hand, which then never finished and has to be taken first.
  bool interrupts(const Record& record) const;
  void add(const Record& record);
  bool empty() const { return call_count_ == 0; }
  bool complete() const { return !empty() && open_.empty(); }
  // The calls in the order that they began. They live until the next add(). Fails on a malformed record.
  Result<std::span<Call>> take();
  // The same, but the group stays in hand and can go on.
  Result<std::span<Call>> peek();
  // As take(), but the calls lack their arguments, results and notes until decode_values(). That is most of the work.
  Result<std::span<Call>> take_outline();
  bool decode_values();

 private:
  struct Step {
    RecordKind kind;
    uint64_t ticks;
    size_t call, offset, size;
    uint32_t depth;
  };
  struct Open {
    size_t call;
    uint8_t depth;
  };

  void keep(const Record& record, size_t call, size_t depth);
  Result<std::span<Call>> outline();
  void let_go();

  const Process& process_;
  std::array<uint32_t, 2> thread_{};
  std::string bytes_;
  std::vector<Step> steps_;
  std::vector<Open> open_;
  size_t call_count_ = 0;
  uint32_t ranges_before_ = 0, ranges_after_ = 0;  // open, around the group in hand
  std::vector<Call> calls_;
};

}  // namespace cudump
