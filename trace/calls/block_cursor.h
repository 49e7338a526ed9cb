#pragma once

#include "trace/calls/block.h"
#include "trace/calls/repeat_row.h"

namespace cudump {

// Walks through the blocks of one lane, and makes calls of them.
class BlockCursor {
 public:
  explicit BlockCursor(const Process& process) : process_(process) {}

  // The process has all the definitions that the block refers to.
  void start(Block block);
  // See CallSource.
  void leave_large_bodies_unnumbered() { numbers_large_bodies_ = false; }
  bool at_end() const { return call_ == block_.calls.size(); }
  // The next call is made inside an earlier one, or is one more of a row of repeats: no other lane's comes between.
  bool is_in_group() const { return place_in_stretch_ != 0 || (!at_end() && stretch_->depth != 0); }

  // Where the next call stands among those of other lanes. What a call hands out may have been freed, by another
  // thread, after the call began, so it counts from its end.
  uint64_t order_ticks() const { return order_ticks_of(*stretch_, call_); }

  // Gives the next call all but its values.
  void take_outline(Call& call) {
    taken_ = block_.calls[call_];
    BodyOutline& outline = outlines_[taken_];
    const Block::Stretch& stretch = *stretch_;
    call.process = &process_;
    call.function = outline.function;
    if (numbers_large_bodies_ && outline.identity == 0) outline.identity = identity_of(taken_);
    call.body = outline.identity;
    call.outcome = outline.outcome;
    call.tid = thread_.tid;
    call.thread = thread_.ordinal;
    call.depth = stretch.depth;
    call.is_inside_call = stretch.depth != 0;
    if (outline.moves_range || ranges_ != 0) [[unlikely]]
      nest_in_ranges(call);
    call.is_time_estimated = stretch.kind != StretchKind::timed;
    call.start_ticks = stretch.start + place_in_stretch_ * stretch.length;
    if (stretch.kind == StretchKind::timed) outline.sampled_ticks = stretch.length;
    call.end_ticks =
        call.start_ticks +
        (stretch.kind == StretchKind::estimated ? std::min(outline.sampled_ticks, stretch.length) : stretch.length);
    pass_in_stretch(1);
  }

  // What is left of the row that the last call lies in.
  RepeatRow rest_of_row() const {
    if (place_in_stretch_ == 0) return {};
    return {{&block_.calls[call_], stretch_->calls - place_in_stretch_}, outlines_.data(), stretch_->length};
  }

  void pass_in_stretch(size_t calls) {
    call_ += calls;
    place_in_stretch_ += static_cast<uint32_t>(calls);
    if (place_in_stretch_ != stretch_->calls) return;
    place_in_stretch_ = 0;
    ++stretch_;
    if (!at_end() && stretch_->kind == StretchKind::thread) [[unlikely]]
      change_thread();
  }

  // Those that are ahead, as far as their place in the order is before a time; and a pass over some of them.
  CallsAhead calls_before(int64_t time) {
    if (turn_.end <= call_ || turn_.time != time) find_turn(time);
    return {{block_.calls.data() + call_, turn_.end - call_}, outlines_.data()};
  }
  void pass_ahead(size_t calls);

  // These pass over calls, and the second says over how many.
  void pass(size_t calls);
  size_t pass_group();
  bool is_unfinished_group_of(size_t calls) const;

  // For the call just taken. False if its body is malformed.
  bool decode_values(Call& call);
  std::optional<SplitLaunch> split_launch();
  std::string_view body() { return block_.whole_body(taken_); }

 private:
  uint64_t order_ticks_of(const Block::Stretch& stretch, size_t first_call) const {
    const bool counts_from_end =
        stretch.kind == StretchKind::timed && outlines_[block_.calls[first_call]].counts_from_end;
    return stretch.start + (counts_from_end ? stretch.length : 0);
  }
  uint64_t identity_of(size_t body);
  void find_turn(int64_t time);
  void nest_in_ranges(Call& call);
  void change_thread();

  const Process& process_;
  Block block_;
  std::vector<BodyOutline> outlines_;
  const Block::Stretch* stretch_ = nullptr;
  size_t call_ = 0;
  uint32_t place_in_stretch_ = 0, taken_ = 0;
  struct {
    size_t end = 0;  // of the calls before that time
    int64_t time = 0;
  } turn_;
  ThreadName thread_;
  size_t thread_since_ = 0;  // a call
  uint32_t ranges_ = 0;      // that the thread has open
  bool numbers_large_bodies_ = true;
};

// For each call of a block that has just been built. They live until `visit` returns.
template <class Visit>
void for_each_call(BlockCursor& cursor, Block block, Visit&& visit) {
  Call call;
  for (cursor.start(std::move(block)); !cursor.at_end();) {
    cursor.take_outline(call);
    if (cursor.decode_values(call)) visit(call);
  }
}

}  // namespace cudump
