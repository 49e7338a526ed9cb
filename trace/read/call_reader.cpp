#include "trace/read/call_reader.h"

#include <algorithm>

#include "base/progress.h"
#include "base/sorting.h"

namespace cudump {
namespace {

// A shorter way is walked sooner than all lanes are started again.
constexpr uint64_t shortest_seek = 50'000;
constexpr uint64_t calls_between_progress = 1 << 16;

}  // namespace

CallReader::CallReader(Trace& trace, bool follow, const Process* alone)
    : trace_(trace), follow_(follow), alone_(alone) {
  open_lanes();
}

inline bool CallReader::is_later(const Lane* a, const Lane* b) {
  if (a->order.first != b->order.first) [[likely]]
    return a->order.first > b->order.first;
  return std::tie(a->order.second, a->rank) > std::tie(b->order.second, b->rank);
}

// Reads on in every lane. True if a process is still running.
bool CallReader::open_lanes() {
  bool any_running = false;
  for (const Process* process : trace_.processes()) {
    if (alone_ && process != alone_) continue;
    const bool running = process->is_running();
    any_running |= running;
    if (!running) trace_.refresh(*process);
    for (const uint32_t number : process->lanes->numbers()) {
      if (!is_call_lane(number)) continue;
      const bool is_new = !lanes_.contains({process, number});
      if (is_new) lanes_.try_emplace({process, number}, *process, process->lanes->open(number), lanes_.size());
      Lane& lane = lanes_.at({process, number});
      if (!is_new && !lane.running) continue;
      lane.running = running;
      if (running && !follow_) lane.source->stop_at_present();
      if (!lane.is_ready && find_next_group(lane)) make_ready(lane);
    }
  }
  return any_running;
}

bool CallReader::poll() {
  trace_.refresh();
  return open_lanes() || !ready_.empty() || trace_.processes().empty();
}

[[gnu::noinline]] bool CallReader::load_block(Lane& lane) {
  std::optional<LaneSource::Piece> piece = lane.source->next(follow_ && lane.running);
  trace_.add_gaps(lane.source->take_gaps(), &lane.process);
  seq_ += lane.source->take_lost_calls();
  if (!piece) return false;
  // What a call refers to is defined before the call ends.
  if (lane.running) trace_.refresh(lane.process);
  lane.stalled_since.reset();
  lane.cursor.start(std::move(piece->block));
  lane.cursor.pass(piece->given);
  // One that has been shown in flight, and never got further, is not shown again.
  if (const size_t shown = std::exchange(lane.shown_in_flight, 0);
      shown != 0 && lane.cursor.is_unfinished_group_of(shown))
    lane.cursor.pass(shown);
  return true;
}

[[gnu::noinline]] bool CallReader::load_stalled_group(Lane& lane) {
  if (!follow_ || !lane.running || lane.shown_in_flight != 0) return false;
  Block group = lane.source->peek_open_group();
  if (group.calls.empty()) return false;
  const auto now = std::chrono::steady_clock::now();
  if (!lane.stalled_since) lane.stalled_since = now;
  if (now - *lane.stalled_since < std::chrono::seconds(1)) return false;
  trace_.refresh(lane.process);
  lane.shown_in_flight = group.calls.size();
  lane.cursor.start(std::move(group));
  return true;
}

bool CallReader::find_next_group(Lane& lane) {
  while (lane.cursor.at_end()) {
    lane.cursor.start({});  // gives its memory back first
    if (!load_block(lane) && !load_stalled_group(lane)) return false;
  }
  const uint64_t ticks = lane.cursor.order_ticks();
  lane.order = {lane.process.time_of(ticks), ticks};  // ticks settle what rounding to nanoseconds leaves equal
  return true;
}

[[gnu::noinline]] void CallReader::make_ready(Lane& lane) {
  lane.is_ready = true;
  ready_.push_back(&lane);
  std::push_heap(ready_.begin(), ready_.end(), is_later);
}

bool CallReader::choose_lane() {
  if (current_) {
    Lane& lane = *current_;
    lane.is_ready = find_next_group(lane);
    if (!lane.is_ready || (!ready_.empty() && is_later(&lane, ready_.front()))) current_ = nullptr;
    if (lane.is_ready && !current_) make_ready(lane);
  }
  if (!current_) {
    if (ready_.empty()) return false;
    std::pop_heap(ready_.begin(), ready_.end(), is_later);
    current_ = ready_.back();
    ready_.pop_back();
  }
  time_ = call_.order_time = current_->order.first;
  return true;
}

[[gnu::flatten]] Call* CallReader::next_outline() {
  if ((!current_ || !current_->cursor.is_in_group()) && !choose_lane()) return nullptr;
  current_->cursor.take_outline(call_);
  ++seq_;
  call_.seq = seq_;
  if (seq_ >= next_progress_ && !follow_) [[unlikely]] {
    next_progress_ = seq_ + calls_between_progress;
    Progress::tell("reading", seq_, [&] { return count().value_or(0); });
  }
  return &call_;
}

void CallReader::leave_large_bodies_unnumbered() {
  for (auto& [name, lane] : lanes_) lane.cursor.leave_large_bodies_unnumbered();
}

void CallReader::pass_in_row(size_t calls) {
  current_->cursor.pass_in_stretch(calls);
  seq_ += calls;
}

CallsAhead CallReader::calls_ahead() {
  if (!current_ || call_.depth != 0) return {};
  return current_->cursor.calls_before(ready_.empty() ? INT64_MAX : ready_.front()->order.first);
}

void CallReader::pass_ahead(size_t calls) {
  current_->cursor.pass_ahead(calls);
  seq_ += calls;
}

bool CallReader::add_values(Call& call) {
  if (current_->cursor.decode_values(call)) return true;
  trace_.add_gaps(
      {{Gap::Cause::damaged, fmt::format("process {} has a malformed call, which is left out", call.process->label())}},
      call.process);
  return false;
}

std::optional<uint64_t> CallReader::count() {
  uint64_t calls = 0;
  for (auto& [name, lane] : lanes_) {
    if (!lane.process.lanes->is_indexed()) return std::nullopt;
    for (const BlockHeader& block : lane.source->index()) calls += block.calls;
  }
  return calls;
}

// How deep a call lies in NVTX ranges depends on all the calls before it.
bool CallReader::can_seek() const {
  const auto allows_it = [](const Process* process) {
    return process->lanes->is_indexed() && process->definitions(ranges_definition).empty();
  };
  return !follow_ && std::ranges::all_of(trace_.processes(), allows_it);
}

void CallReader::seek(uint64_t seq) {
  const auto is_damage = [](const Gap& gap) { return gap.cause == Gap::Cause::damaged; };
  if (seq < seq_ + shortest_seek || !can_seek() || std::ranges::any_of(trace_.gaps(), is_damage)) return;
  // The latest start of a block that fewer than `seq` calls can lie before.
  std::vector<std::pair<int64_t, uint32_t>> starts;
  for (auto& [name, lane] : lanes_)
    for (const BlockHeader& block : lane.source->index())
      if (block.calls != 0) starts.emplace_back(lane.process.time_of(block.first_ticks), block.calls);
  sort_stably(starts);
  int64_t time = INT64_MIN;
  uint64_t most_before = 0;
  for (const auto& [start, calls] : starts) {
    if (most_before >= seq) break;
    time = start;
    most_before += calls;
  }
  seek_time(time);
}

void CallReader::seek_time(int64_t time) {
  if (time <= time_ || !can_seek()) return;
  seq_ = 0;
  current_ = nullptr;
  ready_.clear();
  for (auto& [name, lane] : lanes_) {
    size_t passed = 0;
    for (const BlockHeader& block : lane.source->index()) {
      if (block.calls != 0 && lane.process.time_of(block.last_ticks) >= time) break;
      seq_ += block.calls;
      ++passed;
    }
    lane.source->start_behind(passed);
    lane.cursor.start({});
    lane.is_ready = false;
    while (find_next_group(lane) && lane.order.first < time) seq_ += lane.cursor.pass_group();
    if (!lane.cursor.at_end()) make_ready(lane);
  }
  time_ = time;
}

void CallReader::seek_thread(std::span<const uint64_t> tids) {
  if (time_ <= threads_present_until_ || (current_ && current_->cursor.is_in_group())) return;
  threads_present_until_ = INT64_MAX;
  if (!can_seek()) return;
  int64_t start = INT64_MAX;
  for (auto& [name, lane] : lanes_) {
    for (const BlockHeader& block : lane.source->index()) {
      const int64_t first = lane.process.time_of(block.first_ticks), last = lane.process.time_of(block.last_ticks);
      const bool may_have_them = block.calls != 0 && (block.tid == 0 || std::ranges::count(tids, block.tid) != 0);
      if (!may_have_them || last < time_ || first >= start) continue;
      start = first;
      threads_present_until_ = last;
    }
  }
  // Between two of their blocks there is seldom far to go.
  constexpr int64_t shortest_pause = 100'000'000;
  if (start - shortest_pause > time_) seek_time(start);
}

}  // namespace cudump
