#pragma once

#include <chrono>

#include "trace/calls/block_cursor.h"
#include "trace/read/trace.h"

namespace cudump {

// The calls of a trace, in the order that they began, each followed by those made inside it. One that creates an
// object or allocates memory counts from its end. Memory does not grow with the length of the trace.
// When following, a call that has been in flight for a second is given unfinished, and again if it finishes.
class CallReader final : public CallSource {
 public:
  CallReader(Trace& trace, bool follow, const Process* alone = nullptr);

  Call* next_outline() override;
  bool add_values(Call& call) override;
  std::optional<SplitLaunch> split_launch() override { return current_->cursor.split_launch(); }
  void leave_large_bodies_unnumbered() override;
  RepeatRow rest_of_row() override { return current_ ? current_->cursor.rest_of_row() : RepeatRow{}; }
  void pass_in_row(size_t calls) override;
  CallsAhead calls_ahead() override;
  void pass_ahead(size_t calls) override;
  std::optional<uint64_t> count() override;
  void seek(uint64_t seq) override;
  void seek_time(int64_t time) override;
  void seek_thread(std::span<const uint64_t> tids) override;
  bool poll() override;

 private:
  struct Lane {
    Lane(const Process& owner, std::unique_ptr<LaneSource> blocks, size_t number)
        : process(owner), source(std::move(blocks)), cursor(owner), rank(number) {}

    const Process& process;
    std::unique_ptr<LaneSource> source;
    BlockCursor cursor;
    size_t rank;  // among lanes whose next calls began together
    std::pair<int64_t, uint64_t> order;
    bool running = false, is_ready = false;
    std::optional<std::chrono::steady_clock::time_point> stalled_since;
    size_t shown_in_flight = 0;  // calls of its open group
  };

  static bool is_later(const Lane* a, const Lane* b);
  bool open_lanes();
  bool load_block(Lane& lane);
  bool load_stalled_group(Lane& lane);
  // False if it has no more for now.
  bool find_next_group(Lane& lane);
  void make_ready(Lane& lane);
  bool choose_lane();
  bool can_seek() const;

  Trace& trace_;
  bool follow_;
  const Process* alone_;
  std::map<std::pair<const Process*, uint32_t>, Lane> lanes_;
  std::vector<Lane*> ready_;  // a heap, earliest first
  Lane* current_ = nullptr;
  Call call_;
  uint64_t seq_ = 0, next_progress_ = 0;
  int64_t time_ = INT64_MIN, threads_present_until_ = INT64_MIN;  // of the last group; and see seek_thread()
};

}  // namespace cudump
