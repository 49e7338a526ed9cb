#include "trace/read/call_reader.h"

#include <algorithm>

#include "trace/calls/gpu_work.h"

namespace cudump {
namespace {

constexpr auto later = [](const auto* a, const auto* b) { return a->order > b->order; };

}  // namespace

CallReader::CallReader(Trace& trace, bool follow) : trace_(trace), follow_(follow) { open_lanes(); }

// Reads on in every lane. True if a process is still running.
bool CallReader::open_lanes() {
  bool any_running = false;
  for (const Process* process : trace_.processes()) {
    const bool running = process->is_running();
    any_running |= running;
    if (!running) trace_.refresh(*process);
    for (const auto& [number, segments] : list_lanes(*process)) {
      if (number == definitions_lane || number == gpu_lane) continue;
      const auto [entry, is_new] = lanes_.try_emplace({process, number}, *process, number);
      Lane& lane = entry->second;
      if (!is_new && !lane.running) continue;
      lane.running = running;
      if (running && !follow_) lane.records.stop_after(*segments.rbegin());
      advance(lane);
    }
  }
  return any_running;
}

bool CallReader::poll() {
  trace_.refresh();
  return open_lanes() || !ready_.empty() || trace_.processes().empty();
}

// Reads until the assembler holds a group. False at the end of the lane.
bool CallReader::assemble(Lane& lane) {
  CallAssembler& assembler = lane.assembler;
  if (lane.held) assembler.add(*lane.held);
  lane.held.reset();
  Record record{};
  while (!assembler.complete()) {
    if (!lane.records.next(record)) {
      if (follow_ && lane.running) return false;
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

void CallReader::make_ready(Lane& lane, std::span<Call> group) {
  lane.group = group;
  // What a call hands out may have been freed, by another thread, after the call began.
  const Call& outermost = group[0];
  const uint64_t ticks =
      outermost.function->hands_out && outermost.finished() ? outermost.end_ticks : outermost.start_ticks;
  lane.order = {lane.process.time_of(ticks), ticks};  // ticks settle what rounding to nanoseconds leaves equal
  ready_.push_back(&lane);
  std::push_heap(ready_.begin(), ready_.end(), later);
}

void CallReader::advance(Lane& lane) {
  while (assemble(lane)) {
    if (lane.records.has_gaps()) trace_.add_gaps(lane.records.take_gaps(), &lane.process);
    // What a call refers to is defined before the call ends.
    if (lane.running) trace_.refresh(lane.process);
    const size_t shown = std::exchange(lane.shown_in_flight, 0);
    const bool complete = lane.assembler.complete();
    lane.stalled_since.reset();
    lane.has_values = !skipping_;
    const auto group = skipping_ ? lane.assembler.take_outline() : lane.assembler.take();
    if (group && (complete || group->size() != shown)) return make_ready(lane, *group);
    if (group) continue;
    lane.held.reset();
    lane.records.report_damage(group.error());
  }
  trace_.add_gaps(lane.records.take_gaps(), &lane.process);
  if (lane.assembler.empty() || lane.shown_in_flight != 0) return;
  const auto now = std::chrono::steady_clock::now();
  if (!lane.stalled_since) lane.stalled_since = now;
  if (now - *lane.stalled_since < std::chrono::seconds(1)) return;

  trace_.refresh(lane.process);
  const auto group = lane.assembler.peek();
  if (!group) return;
  lane.shown_in_flight = group->size();
  make_ready(lane, *group);
}

Call* CallReader::with_values(Call* call) {
  if (!call || current_->has_values) return call;
  current_->has_values = true;
  return current_->assembler.decode_values() ? call : nullptr;
}

Call* CallReader::next() { return with_values(step()); }

Call* CallReader::skip_to(uint64_t seq) {
  // A malformed call ends its segment, and only decoding it tells.
  skipping_ = std::ranges::none_of(trace_.gaps(), [](const Gap& gap) { return gap.cause == Gap::Cause::damaged; });
  Call* call = step();
  while (call && call->seq < seq) call = step();
  skipping_ = false;
  return with_values(call);
}

Call* CallReader::step() {
  if (current_ && position_ == current_->group.size()) {
    advance(*current_);
    current_ = nullptr;
  }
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
