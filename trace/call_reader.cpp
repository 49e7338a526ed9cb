#include "trace/call_reader.h"

#include <algorithm>

namespace cudump {
namespace {

constexpr auto later = [](const auto* a, const auto* b) { return a->order > b->order; };

}  // namespace

CallReader::CallReader(Trace& trace) : trace_(trace) {
  for (const Process* process : trace.processes())
    for (const auto& [number, segments] : list_lanes(process->folder))
      if (number != definitions_lane) advance(*lanes_.emplace_back(std::make_unique<Lane>(*process, number)));
}

// Reads until the assembler holds a group. False at the end of the lane.
bool CallReader::assemble(Lane& lane) {
  CallAssembler& assembler = lane.assembler;
  if (lane.held) assembler.add(*std::exchange(lane.held, std::nullopt));
  Record record{};
  while (!assembler.complete()) {
    if (!lane.records.next(record)) {
      lane.records.finish();
      if (!lane.records.next(record)) return !assembler.empty();
    }
    const bool broken = lane.records.take_discontinuity() && !assembler.empty();
    if (broken || assembler.interrupts(record)) {
      lane.held = record;
      break;
    }
    assembler.add(record);
  }
  return true;
}

void CallReader::advance(Lane& lane) {
  while (assemble(lane)) {
    const auto group = lane.assembler.take();
    if (!group) {
      lane.held.reset();
      lane.records.report_damage(group.error());
      continue;
    }
    lane.group = *group;
    // What a call hands out may have been freed, by another thread, after the call began.
    const Call& outermost = lane.group[0];
    const uint64_t ticks =
        outermost.function->hands_out && outermost.finished() ? outermost.end_ticks : outermost.start_ticks;
    lane.order = {lane.process.time_of(ticks), ticks};  // ticks settle what rounding to nanoseconds leaves equal
    ready_.push_back(&lane);
    std::push_heap(ready_.begin(), ready_.end(), later);
    return;
  }
  trace_.add_gaps(lane.records.take_gaps());
}

Call* CallReader::next() {
  if (current_ && position_ == current_->group.size()) advance(*std::exchange(current_, nullptr));
  if (!current_) {
    if (ready_.empty()) return nullptr;
    std::pop_heap(ready_.begin(), ready_.end(), later);
    current_ = ready_.back();
    ready_.pop_back();
    position_ = 0;
  }
  Call& call = current_->group[position_++];
  call.seq = ++seq_;
  return &call;
}

}  // namespace cudump
