#include "trace/calls/block_cursor.h"

#include "trace/format/blobs.h"

namespace cudump {
namespace {

// Most values are plain numbers, which need only fit.
[[gnu::always_inline]] inline bool take_into(Value& value, std::string_view& body) {
  if (body.empty()) return false;
  const auto tag = static_cast<uint8_t>(body[0]);
  const auto kind = static_cast<Kind>(tag >> 3);
  const bool is_plain = !has_body(kind) && body.size() >= head_lengths[tag];
  if (!is_plain && !starts_with_valid_value(body)) return false;
  // Field by field: copying a Value whole would read back what was just stored in parts, and stall.
  const auto [taken_kind, type, bits, inside] = take_value(body);
  value.kind = taken_kind;
  value.type = type;
  value.bits = bits;
  value.body = inside;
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
    if (index < tags_index || !take_into(index == tags_index ? call.exit_tags : call.notes, bytes)) return false;
  }
  return true;
}

BodyHead head_of(std::string_view body) {
  constexpr BodyHead malformed{UINT16_MAX, 0, 0, UINT32_MAX};
  return body.size() < sizeof(BodyHead) ? malformed : load<BodyHead>(body.data());
}

}  // namespace

void BlockCursor::start(Block block) {
  static const Function undefined{"{UNDEFINED}", "{UNDEFINED}", "", false, true};
  block_ = std::move(block);
  outlines_.clear();
  const uint64_t salt = mix(reinterpret_cast<uintptr_t>(&process_), 0);
  for (size_t index = 0; index < block_.bodies.size(); ++index) {
    const BodyHead head = head_of(block_.body(index));
    const Function* function = process_.function(head.function);
    if (!function) function = &undefined;  // its definition was cut off
    const Call::Outcome outcome = std::min(static_cast<Call::Outcome>(head.outcome), Call::Outcome::failed);
    const bool is_numbered = numbers_large_bodies_ || !block_.is_large(index);
    const uint64_t identity = is_numbered ? (hash_of(block_.whole_body(index)) ^ salt) | 1 : 0;
    outlines_.push_back(
        {function, identity, 0, outcome, function->hands_out, function->opens_range || function->closes_range});
  }
  stretch_ = block_.stretches.data();
  call_ = place_in_stretch_ = 0;
  if (!at_end()) change_thread();
}

void BlockCursor::pass(size_t calls) {
  // They have been taken before, and have moved the ranges then.
  const uint32_t ranges = ranges_;
  for (Call passed; calls != 0 && !at_end(); --calls) take_outline(passed);
  ranges_ = ranges;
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

}  // namespace cudump
