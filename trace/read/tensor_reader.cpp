#include "trace/read/tensor_reader.h"

#include <algorithm>
#include <chrono>

namespace cudump {
namespace {

constexpr auto comes_later = [](const auto* one, const auto* other) { return one->next_ticks() > other->next_ticks(); };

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

void TensorReader::poll() {
  for (const uint32_t number : process_.lanes->numbers())
    if (is_tensor_lane(number) && std::ranges::count(lanes_, number, &Lane::number) == 0)
      lanes_.push_back({number, process_.lanes->open(number)});
  waiting_.clear();
  for (Lane& lane : lanes_) {
    fill(lane);
    if (lane.has_next()) waiting_.push_back(&lane);
  }
  std::ranges::make_heap(waiting_, comes_later);
  earliest_ = nullptr;
  pass_turn();
}

// A block is taken apart at once, while it is still in the processor's caches.
void TensorReader::fill(Lane& lane) {
  while (!lane.has_next()) {
    std::optional<LaneSource::Piece> piece = lane.blocks->next(is_following_);
    run_.add_gaps(lane.blocks->take_gaps(), &process_);
    if (!piece) return;
    // An event's stack is defined before it.
    if (is_following_) run_.refresh(process_);
    const Block& block = piece->block;
    lane.events.clear();
    lane.next = 0;
    const size_t count = std::min(block.calls.size(), block.stretches.size());
    lane.events.reserve(count);
    for (size_t place = piece->given; place < count; ++place)
      if (const std::string_view body = block.body(block.calls[place]); body.size() >= sizeof(TensorEvent))
        lane.events.push_back({load<TensorEvent>(body.data()), block.stretches[place].start});
    if (piece->given + lane.events.size() < block.calls.size())
      run_.add_gaps({{Gap::Cause::damaged, fmt::format("process {} has a malformed tensor", process_.label())}},
                    &process_);
  }
}

void TensorReader::pass_turn() {
  if (earliest_) fill(*earliest_);
  if (earliest_ && earliest_->has_next()) {
    waiting_.push_back(earliest_);
    std::ranges::push_heap(waiting_, comes_later);
  }
  earliest_ = nullptr;
  if (waiting_.empty()) return;
  std::ranges::pop_heap(waiting_, comes_later);
  earliest_ = waiting_.back();
  waiting_.pop_back();
  others_from_ = waiting_.empty() ? UINT64_MAX : waiting_.front()->next_ticks();
}

}  // namespace cudump
