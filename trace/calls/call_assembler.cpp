#include "trace/calls/call_assembler.h"

namespace cudump {
namespace {

// Enter and leave records both start with their depth.
uint8_t depth_of(const Record& record) { return record.body.empty() ? 0 : static_cast<uint8_t>(record.body[0]); }

// Most values are plain numbers, which need only fit.
[[gnu::always_inline]] inline bool take_into(Value& value, std::string_view& body) {
  if (body.empty()) return false;
  const auto tag = static_cast<uint8_t>(body[0]);
  const auto kind = static_cast<Kind>(tag >> 3);
  if (!has_body(kind) && body.size() > number_length(tag) + (has_type(kind) ? sizeof(TypeId) : 0)) {
    // Field by field: copying a Value whole would read back what was just stored in parts, and stall.
    const auto [taken_kind, type, bits, no_body] = take_value(body);
    value.kind = taken_kind;
    value.type = type;
    value.bits = bits;
    value.body = {};
    return true;
  }
  const auto checked = take_checked_value(body);
  if (checked) value = *checked;
  return checked.has_value();
}

bool decode_enter(Call& call, std::string_view body) {
  call.result = call.notes = call.entry_tags = call.exit_tags = {};
  call.arguments.clear();
  for (body.remove_prefix(sizeof(FunctionId)); !body.empty();) {
    if (!take_into(call.arguments.emplace_back(), body)) return false;
  }
  if (call.arguments.size() > call.function->arguments.size() && call.arguments.back().kind == Kind::map) {
    call.entry_tags = call.arguments.back();
    call.arguments.pop_back();
  }
  return call.function->raw || call.arguments.size() == call.function->arguments.size();
}

bool decode_leave(Call& call, std::string_view body) {
  if (!take_into(call.result, body)) return false;
  while (!body.empty()) {
    const auto index = static_cast<uint8_t>(body[0]);
    body.remove_prefix(1);
    if (index < tags_index && index >= call.arguments.size()) return false;
    if (!take_into(index < tags_index    ? call.arguments[index]
                   : index == tags_index ? call.exit_tags
                                         : call.notes,
                   body))
      return false;
  }
  return true;
}

}  // namespace

bool CallAssembler::interrupts(const Record& record) const {
  if (open_.empty()) return false;
  return record.kind == RecordKind::thread || (record.kind == RecordKind::enter && depth_of(record) <= open_[0].depth);
}

void CallAssembler::keep(const Record& record, size_t call, size_t depth) {
  if (empty()) {
    bytes_.clear();
    steps_.clear();
  }
  const std::string_view body = record.body.substr(record.body.empty() ? 0 : 1);
  steps_.push_back({record.kind, record.ticks, call, bytes_.size(), body.size(), static_cast<uint32_t>(depth)});
  bytes_ += body;
}

void CallAssembler::add(const Record& record) {
  const uint8_t depth = depth_of(record);
  switch (record.kind) {
    case RecordKind::begin:
    case RecordKind::thread:
      if (record.body.size() != sizeof thread_) break;
      if (std::memcmp(thread_.data(), record.body.data(), sizeof thread_) != 0) ranges_before_ = 0;
      std::memcpy(thread_.data(), record.body.data(), sizeof thread_);
      break;
    case RecordKind::enter:
      // Calls that a longjmp or an exception went past stay unfinished.
      while (!open_.empty() && open_.back().depth >= depth && depth != max_call_depth) open_.pop_back();
      keep(record, call_count_, std::min<size_t>(open_.size(), max_call_depth));
      open_.push_back({call_count_++, depth});
      break;
    case RecordKind::succeeded:
    case RecordKind::failed:
      while (!open_.empty() && open_.back().depth > depth) open_.pop_back();
      // Its enter record may be in a segment that is gone.
      if (open_.empty() || open_.back().depth != depth) break;
      keep(record, open_.back().call, 0);
      open_.pop_back();
      break;
    default: break;
  }
}

Result<std::span<Call>> CallAssembler::outline() {
  static const Function undefined{"{UNDEFINED}", "{UNDEFINED}", "", false, true};
  if (empty()) steps_.clear();
  ranges_after_ = ranges_before_;
  if (calls_.size() < call_count_) calls_.resize(call_count_);
  for (const Step& step : steps_) {
    Call& call = calls_[step.call];
    call.end_ticks = step.ticks;
    if (step.kind != RecordKind::enter) {
      call.outcome = step.kind == RecordKind::succeeded ? Call::Outcome::succeeded : Call::Outcome::failed;
      continue;
    }
    if (step.size < sizeof(FunctionId)) return fail("a malformed call");
    call.process = &process_;
    call.function = process_.function(load<FunctionId>(&bytes_[step.offset]));
    if (!call.function) call.function = &undefined;  // its definition was cut off
    call.tid = thread_[0];
    call.thread = thread_[1];
    if (call.function->closes_range && ranges_after_ != 0) --ranges_after_;
    call.depth = std::min(step.depth + ranges_after_, max_call_depth);
    ranges_after_ += call.function->opens_range;
    call.start_ticks = step.ticks;
    call.outcome = Call::Outcome::unfinished;
  }
  return std::span(calls_.data(), call_count_);
}

bool CallAssembler::decode_values() {
  for (const Step& step : steps_) {
    Call& call = calls_[step.call];
    const std::string_view body(bytes_.data() + step.offset, step.size);
    if (!(step.kind == RecordKind::enter ? decode_enter(call, body) : decode_leave(call, body))) return false;
  }
  return true;
}

Result<std::span<Call>> CallAssembler::peek() {
  auto group = outline();
  if (group && !decode_values()) return fail("a malformed call");
  return group;
}

void CallAssembler::let_go() {
  call_count_ = 0;
  ranges_before_ = ranges_after_;
  open_.clear();
}

Result<std::span<Call>> CallAssembler::take() {
  auto group = peek();
  let_go();
  return group;
}

Result<std::span<Call>> CallAssembler::take_outline() {
  auto group = outline();
  let_go();
  return group;
}

}  // namespace cudump
