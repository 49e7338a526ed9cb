#include "trace/calls/block_cursor.h"

#include "trace/format/blobs.h"

namespace cudump {
namespace {

// The value is null so far. Most are plain numbers, which need only fit.
[[gnu::always_inline]] inline bool take_into(Value& value, std::string_view& body) {
  if (body.empty()) return false;
  const auto tag = static_cast<uint8_t>(body[0]);
  const auto kind = static_cast<Kind>(tag >> 3);
  if (!has_type(kind) && !has_body(kind) && kind != Kind::signed_int && body.size() > sizeof value.bits) {
    value.kind = kind;
    value.bits = number_behind_tag(body);
    body.remove_prefix(head_lengths[tag]);
    return true;
  }
  const bool is_plain = !has_body(kind) && body.size() >= head_lengths[tag];
  if (!is_plain && !starts_with_valid_value(body)) return false;
  take_value_into(value, body);
  return true;
}

bool decode_arguments(Call& call, std::string_view bytes) {
  call.arguments.clear();
  while (!bytes.empty())
    if (!take_into(call.arguments.emplace_back(), bytes)) return false;
  if (call.arguments.size() > call.function->arguments.size() && call.arguments.back().kind == Kind::map) {
    call.entry_tags = call.arguments.back();
    call.arguments.pop_back();
  }
  return call.function->raw || call.arguments.size() == call.function->arguments.size();
}

bool decode_ending(Call& call, std::string_view bytes) {
  if (!take_into(call.result, bytes)) return false;
  while (!bytes.empty()) {
    const auto index = static_cast<uint8_t>(bytes[0]);
    bytes.remove_prefix(1);
    Value& part = index == tags_index ? call.exit_tags : call.notes;
    part = {};
    if (index < tags_index || !take_into(part, bytes)) return false;
  }
  return true;
}

BodyHead head_of(std::string_view body) {
  constexpr BodyHead malformed{UINT16_MAX, 0, 0, UINT32_MAX};
  return body.size() < sizeof(BodyHead) ? malformed : load<BodyHead>(body.data());
}

}  // namespace

uint64_t BlockCursor::identity_of(size_t body) {
  return (hash_of(block_.whole_body(body)) ^ mix(reinterpret_cast<uintptr_t>(&process_), 0)) | 1;
}

void BlockCursor::start(Block block) {
  static const Function undefined{"{UNDEFINED}", "{UNDEFINED}", "", false, true};
  block_ = std::move(block);
  outlines_.clear();
  outlines_.reserve(block_.bodies.size());
  for (size_t index = 0; index < block_.bodies.size(); ++index) {
    const BodyHead head = head_of(block_.body(index));
    const Function* function = process_.function(head.function);
    if (!function) function = &undefined;  // its definition was cut off
    const Call::Outcome outcome = std::min(static_cast<Call::Outcome>(head.outcome), Call::Outcome::failed);
    const uint64_t identity = block_.is_large(index) ? 0 : identity_of(index);
    outlines_.push_back(
        {function, identity, 0, 0, outcome, function->hands_out, function->opens_range || function->closes_range});
  }
  stretch_ = block_.stretches.data();
  call_ = place_in_stretch_ = 0;
  turn_ = {};
  thread_since_ = 0;
  if (!at_end()) change_thread();
}

void BlockCursor::pass(size_t calls) {
  // They have been taken before, and have moved the ranges then.
  const uint32_t ranges = ranges_;
  for (Call passed; calls != 0 && !at_end(); --calls) take_outline(passed);
  ranges_ = ranges;
}

void BlockCursor::find_turn(int64_t time) {
  turn_ = {call_, time};
  if (at_end() || thread_since_ == call_ || ranges_ != 0) return;
  const Block::Stretch* const last = &block_.stretches.back();
  const Block::Stretch* stretch = stretch_;
  size_t end = call_;
  if (place_in_stretch_ != 0) end += stretch++->calls - place_in_stretch_;
  for (; end != block_.calls.size() && stretch->kind != StretchKind::thread; end += stretch++->calls) {
    const bool nests = stretch->depth != 0 || (stretch != last && stretch[1].depth != 0);
    if (nests || outlines_[block_.calls[end]].moves_range) break;
    if (process_.time_of(order_ticks_of(*stretch, end)) >= time) break;
  }
  turn_.end = end;
}

void BlockCursor::pass_ahead(size_t calls) {
  while (calls != 0) {
    if (stretch_->kind == StretchKind::timed) outlines_[block_.calls[call_]].sampled_ticks = stretch_->length;
    const size_t in_stretch = std::min<size_t>(calls, stretch_->calls - place_in_stretch_);
    pass_in_stretch(in_stretch);
    calls -= in_stretch;
  }
}

size_t BlockCursor::pass_group() {
  const size_t first = call_;
  Call passed;
  do take_outline(passed);
  while (is_in_group());
  return call_ - first;
}

bool BlockCursor::is_unfinished_group_of(size_t calls) const {
  if (at_end() || outlines_[block_.calls[call_]].outcome != Call::Outcome::unfinished) return false;
  const Block::Stretch* const end = block_.stretches.data() + block_.stretches.size();
  const auto* behind =
      std::find_if(stretch_ + 1, end, [](const Block::Stretch& stretch) { return stretch.depth == 0; });
  return static_cast<size_t>(behind - stretch_) == calls;
}

void BlockCursor::change_thread() {
  for (; stretch_->kind == StretchKind::thread; ++stretch_) {
    const auto thread = std::bit_cast<ThreadName>(stretch_->start);
    if (thread != thread_) ranges_ = 0;
    thread_ = thread;
    thread_since_ = call_;
  }
}

void BlockCursor::nest_in_ranges(Call& call) {
  if (call.function->closes_range && ranges_ != 0) --ranges_;
  call.depth = std::min(call.depth + ranges_, max_call_depth);
  ranges_ += call.function->opens_range;
}

bool BlockCursor::decode_values(Call& call) {
  std::string_view body = block_.whole_body(taken_);
  const BodyHead head = head_of(body);
  if (capped_sum(sizeof head, head.arguments_size) > body.size()) return false;
  body.remove_prefix(sizeof head);
  for (Value* const part : {&call.result, &call.notes, &call.entry_tags, &call.exit_tags}) *part = {};
  call.hidden_arguments = 0;
  if (!decode_arguments(call, body.substr(0, head.arguments_size))) return false;
  return !call.finished() || decode_ending(call, body.substr(head.arguments_size));
}

std::optional<SplitLaunch> BlockCursor::split_launch() {
  const std::string_view body = block_.whole_body(taken_);
  const BodyHead head = head_of(body);
  if (capped_sum(sizeof head, head.arguments_size) > body.size()) return std::nullopt;
  std::string_view rest = body.substr(sizeof head, head.arguments_size);
  while (!rest.empty()) {
    const auto tag = static_cast<uint8_t>(rest[0]);
    const auto kind = static_cast<Kind>(tag >> 3);
    if (kind == Kind::parameters) break;
    // Those that were given as one block are inside a map.
    if ((!has_body(kind) || kind == Kind::map) && head_lengths[tag] <= rest.size())
      rest.remove_prefix(head_lengths[tag]);
    else if (take_value_bytes(rest).empty())
      return std::nullopt;
  }
  const std::string_view before(body.begin() + sizeof head, rest.begin());
  const std::optional<Value> parameters = take_checked_value(rest, 1);
  if (!parameters) return std::nullopt;
  const uint64_t outline = head.function | uint64_t{head.outcome} << 16 | rest.size() << 24;
  const uint64_t seed = mix(reinterpret_cast<uintptr_t>(&process_), outline);
  return SplitLaunch{hash_of(before, hash_of({rest.begin(), body.end()}, seed)) | 1, *parameters};
}

}  // namespace cudump
