#include "trace/read/tensor_reader.h"

#include <algorithm>
#include <chrono>

namespace cudump {
namespace {

constexpr auto comes_later = [](const auto* one, const auto* other) { return one->next.ticks > other->next.ticks; };

}  // namespace

bool has_tensors(const Process& process) {
  return process.lanes && std::ranges::any_of(process.lanes->numbers(), is_tensor_lane);
}

bool has_tensors(const Run& run) {
  return std::ranges::any_of(run.processes(), [](const Process* process) { return has_tensors(*process); });
}

TensorReader::TensorReader(Run& run, const Process& process) : run_(run), process_(process) {
  if (!process.lanes) return;
  is_following_ = process.is_running();
  poll();
}

void TensorReader::catch_up_with(uint64_t ticks) {
  constexpr int64_t clock_error = 50'000'000;
  if (process_.time_of(ticks) + clock_error < polled_at_) return;
  polled_at_ = std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
  run_.add_gaps(process_.lanes->scan(), &process_);
  poll();
}

void TensorReader::open_new_lanes() {
  for (const uint32_t number : process_.lanes->numbers())
    if (is_tensor_lane(number) && std::ranges::count(lanes_, number, &Lane::number) == 0)
      lanes_.push_back({number, RecordReader(process_.lanes->open(number))});
}

void TensorReader::poll() {
  open_new_lanes();
  waiting_.clear();
  for (Lane& lane : lanes_) {
    if (!lane.has_next) advance(lane);
    if (lane.has_next) waiting_.push_back(&lane);
  }
  std::ranges::make_heap(waiting_, comes_later);
  choose_lane();
}

void TensorReader::choose_lane() {
  earliest_ = nullptr;
  if (waiting_.empty()) return;
  std::ranges::pop_heap(waiting_, comes_later);
  earliest_ = waiting_.back();
  waiting_.pop_back();
}

void TensorReader::advance(Lane& lane) {
  const bool starts_block = lane.records.is_at_end_of_block();
  const std::optional<Record> record = lane.records.next(is_following_);
  lane.has_next = record && record->body.size() >= sizeof(TensorEvent);
  if (lane.has_next) lane.next = {load<TensorEvent>(record->body.data()), record->ticks};
  if (lane.has_next && !starts_block) [[likely]]
    return;
  if (record && !lane.has_next)
    run_.add_gaps({{Gap::Cause::damaged, fmt::format("process {} has a malformed tensor", process_.label())}},
                  &process_);
  run_.add_gaps(lane.records.source().take_gaps(), &process_);
  // An event's stack is defined before it.
  if (is_following_) run_.refresh(process_);
}

TimedTensorEvent TensorReader::take() {
  Lane& lane = *earliest_;
  const TimedTensorEvent event = lane.next;
  advance(lane);
  if (lane.has_next && (waiting_.empty() || !comes_later(&lane, waiting_.front()))) [[likely]]
    return event;
  if (lane.has_next) {
    waiting_.push_back(&lane);
    std::ranges::push_heap(waiting_, comes_later);
  }
  choose_lane();
  return event;
}

}  // namespace cudump
