#include "trace/calls/block_builder.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "trace/calls/call.h"
#include "trace/format/blobs.h"

namespace cudump {
namespace {

// Repeats share the time up to the next stamp. If that is far off, the thread has done something else since.
constexpr uint64_t most_room = 4096, room_with_no_next_stamp = 64;

// Three significant bits are enough for an estimate, and pack well.
uint64_t roughly(uint64_t ticks) {
  const int dropped = std::max(0, static_cast<int>(std::bit_width(ticks)) - 3);
  return ticks >> dropped << dropped;
}

[[gnu::always_inline]] inline std::optional<Record> record_at(std::string_view records, size_t at) {
  if (at > records.size() || records.size() - at < sizeof(RecordHead)) return std::nullopt;
  const auto head = load<RecordHead>(&records[at]);
  if (record_size(head.size) > records.size() - at) return std::nullopt;
  return Record{head.kind, head.ticks, {records.data() + at + sizeof head, head.size}, head.depth, head.function};
}

}  // namespace

void BlockBuilder::note_time(uint64_t ticks) {
  if (has_open_row_) {
    Block::Stretch& row = block_.stretches.back();
    row.length = roughly(std::min(most_room, (std::max(ticks, row.start) - row.start) / row.calls));
  }
  has_open_row_ = false;
  now_ = ticks;
}

// The body lies at the end of the block's bytes, and stays there only if it is new.
uint32_t BlockBuilder::intern_from(size_t start, uint32_t kin) {
  const auto place_of = [&](uint32_t hash, const auto& is_it) -> uint32_t& {
    size_t at = hash & (table_.size() - 1);
    while (table_[at] != 0 && !is_it(table_[at] - 1)) at = (at + 1) & (table_.size() - 1);
    return table_[at];
  };
  if (2 * hashes_.size() >= table_.size()) {
    table_.assign(std::max<size_t>(16, 4 * table_.size()), 0);
    for (uint32_t index = 0; index < hashes_.size(); ++index)
      place_of(hashes_[index], [](uint32_t) { return false; }) = index + 1;
  }
  const std::string_view body = std::string_view(block_.bytes).substr(start);
  const auto hash = static_cast<uint32_t>(hash_of(body));
  uint32_t& place =
      place_of(hash, [&](uint32_t index) { return hashes_[index] == hash && block_.body(index) == body; });
  if (place != 0) {
    block_.bytes.resize(start);
  } else {
    block_.bodies.push_back({static_cast<uint32_t>(start), static_cast<uint32_t>(body.size()), kin});
    hashes_.push_back(hash);
    place = static_cast<uint32_t>(hashes_.size());
  }
  return place - 1;
}

// What the call wrote takes the place of its address, which would tell equal calls apart. Gives the rest of `leave`.
// What is malformed is left as it is.
std::string_view BlockBuilder::merge_outputs(std::string_view arguments, std::string_view leave) {
  std::string_view rest = leave;
  const std::string_view result = take_value_bytes(rest);
  if (rest.empty() || static_cast<uint8_t>(rest.front()) >= tags_index) {
    block_.bytes += arguments;
    return leave;
  }
  values_.clear();
  while (!arguments.empty()) {
    const std::string_view value = take_value_bytes(arguments);
    values_.push_back(value.empty() ? std::exchange(arguments, {}) : value);
  }
  ending_ = result;
  while (!rest.empty()) {
    const auto index = static_cast<uint8_t>(rest.front());
    rest.remove_prefix(1);
    const std::string_view value = take_value_bytes(rest);
    if (index < tags_index && index < values_.size() && !value.empty())
      values_[index] = value;
    else
      ending_.append(1, static_cast<char>(index)).append(value);
  }
  for (const std::string_view value : values_) block_.bytes += value;
  return ending_;
}

void BlockBuilder::add_call(const Pending& call, std::string_view arguments, std::string_view leave) {
  const size_t start = block_.bytes.size();
  block_.bytes.append(sizeof(BodyHead), '\0');
  const std::string_view ending = merge_outputs(arguments, leave);
  const Call::Outcome outcome = call.end == RecordKind::succeeded ? Call::Outcome::succeeded
                                : call.end == RecordKind::failed  ? Call::Outcome::failed
                                                                  : Call::Outcome::unfinished;
  const BodyHead head{call.function, static_cast<uint8_t>(outcome), 0,
                      static_cast<uint32_t>(block_.bytes.size() - start - sizeof head)};
  std::memcpy(&block_.bytes[start], &head, sizeof head);
  block_.bytes += ending;

  block_.calls.push_back(intern_from(start, uint32_t{call.function} << 16 | call.kernel));
  block_.stretches.push_back({call.has_start ? StretchKind::timed : StretchKind::estimated_start, call.depth, 1,
                              call.start_ticks, std::max(call.end_ticks, call.start_ticks) - call.start_ticks});
}

void BlockBuilder::tell_thread() {
  if (!has_told_thread_) block_.stretches.push_back({StretchKind::thread, 0, 0, std::bit_cast<uint64_t>(thread_), 0});
  has_told_thread_ = true;
}

void BlockBuilder::close_group() {
  if (group_.empty()) return;
  has_open_row_ = false;
  tell_thread();
  const size_t first = block_.calls.size();
  const char* const bytes = group_bytes_.data();
  for (const Pending& call : group_)
    add_call(call, {bytes + call.arguments_at, call.arguments_size}, {bytes + call.leave_at, call.leave_size});
  outermost_body_ = block_.calls[first];
  group_.clear();
  open_.clear();
  group_bytes_.clear();
}

void BlockBuilder::enter(const Record& record, bool has_start) {
  // Calls that a longjmp or an exception went past stay unfinished.
  if (!open_.empty() && record.depth <= group_[0].written_depth) close_group();
  while (!open_.empty() && group_[open_.back()].written_depth >= record.depth && record.depth != max_call_depth)
    open_.pop_back();
  if (has_start) note_time(record.ticks);
  // It began before the first call inside it.
  if (group_.size() == 1 && !group_[0].has_start) group_[0].start_ticks = now_;
  const auto depth = static_cast<uint8_t>(std::min<size_t>(open_.size(), max_call_depth));
  open_.push_back(group_.size());
  // With no stamp, it is placed behind the repeats before it.
  const Block::Stretch* row = has_open_row_ ? &block_.stretches.back() : nullptr;
  group_.push_back({.function = record.function,
                    .depth = depth,
                    .written_depth = record.depth,
                    .has_start = has_start,
                    .start_ticks = row ? row->start + row->calls * row->length : now_,
                    .arguments_at = group_bytes_.size(),
                    .arguments_size = record.body.size()});
  group_bytes_ += record.body;
}

void BlockBuilder::leave(const Record& record) {
  const bool revises = record.kind == RecordKind::revised;
  note_time(record.ticks);
  while (!open_.empty() && group_[open_.back()].written_depth > record.depth) open_.pop_back();
  // Its enter record may be in a segment that is gone.
  if (open_.empty() || group_[open_.back()].written_depth != record.depth) return;
  Pending& call = group_[open_.back()];
  (revises ? call.arguments_at : call.leave_at) = group_bytes_.size();
  (revises ? call.arguments_size : call.leave_size) = record.body.size();
  group_bytes_ += record.body;
  if (revises) return;
  call.kernel = record.function;
  call.end = record.kind;
  call.end_ticks = record.ticks;
  if (!call.has_start && group_.size() == 1) call.start_ticks = record.ticks;
  open_.pop_back();
  if (open_.empty()) close_group();
}

// As enter() and leave() would, with no copy in between.
void BlockBuilder::add_lone_call(const Record& enter, const Record& leave) {
  note_time(enter.ticks);
  tell_thread();
  add_call({.function = enter.function,
            .has_start = true,
            .end = leave.kind,
            .kernel = leave.function,
            .start_ticks = enter.ticks,
            .end_ticks = leave.ticks},
           enter.body, leave.body);
  outermost_body_ = block_.calls.back();
  now_ = leave.ticks;
}

// Gives the place behind them.
size_t BlockBuilder::add_repeats(std::string_view records, size_t at) {
  close_group();
  const size_t first = block_.calls.size();
  for (; records.size() - at >= sizeof(RepeatRecord); at += sizeof(RepeatRecord)) {
    const auto word = load<RepeatRecord>(&records[at]);
    const size_t earlier = word >> 8;
    if (static_cast<RecordKind>(word & 0xff) != RecordKind::repeated || earlier >= at) break;
    const uint32_t body = body_at_[earlier / sizeof(RecordHead)];
    if (body == 0) break;
    block_.calls.push_back(body - 1);
  }
  if (block_.calls.size() == first) return at;
  tell_thread();
  if (!has_open_row_) block_.stretches.push_back({StretchKind::estimated, 0, 0, now_, room_with_no_next_stamp});
  has_open_row_ = true;
  block_.stretches.back().calls += block_.calls.size() - first;
  return at;
}

bool BlockBuilder::add(const Record& record) {
  switch (record.kind) {
    case RecordKind::enter: enter(record, true); return true;
    case RecordKind::succeeded:
    case RecordKind::failed:
    case RecordKind::revised: leave(record); return true;
    case RecordKind::thread: close_group(); [[fallthrough]];
    case RecordKind::begin:
      note_time(record.ticks);
      if (record.body.size() != sizeof thread_) return true;
      has_told_thread_ &= thread_ == load<ThreadName>(record.body.data());
      thread_ = load<ThreadName>(record.body.data());
      return true;
    case RecordKind::definition: {
      note_time(record.ticks);
      const size_t start = block_.bytes.size();
      block_.bytes += record.body;
      block_.calls.push_back(intern_from(start, 0));
      block_.stretches.push_back({StretchKind::timed, 0, 1, record.ticks, 0});
      return true;
    }
    case RecordKind::stopped: block_.stop_reason = record.body; [[fallthrough]];
    case RecordKind::continued:
      note_time(record.ticks);
      close_group();
      return true;
    default: return false;
  }
}

bool BlockBuilder::add_chunk(std::string_view records) {
  body_at_.assign(std::min(records.size(), farthest_repeated) / sizeof(RecordHead) + 1, 0);
  size_t outermost_at = 0;
  for (size_t at = 0; at < records.size();) {
    if (records.size() - at < sizeof(RepeatRecord)) return false;
    const auto word = load<RepeatRecord>(&records[at]);
    const auto kind = static_cast<RecordKind>(word & 0xff);
    if (kind == RecordKind::repeated) {
      const size_t behind = add_repeats(records, at);
      if (behind == at) return false;
      at = behind;
      continue;
    }
    if (kind == RecordKind::repeating) {
      const std::optional<Record> original = record_at(records, word >> 8);
      if (!original) return false;
      enter(*original, false);
      at += sizeof word;
      continue;
    }

    const std::optional<Record> record = record_at(records, at);
    // What is older is left from the chunk's last use, and a network file system has not brought the new bytes yet.
    if (!record || record->ticks < now_) return false;
    const size_t start = at;
    at += record_size(record->body.size());
    const std::optional<Record> next =
        kind == RecordKind::enter && !has_open_group() ? record_at(records, at) : std::nullopt;
    bool ends_repeatable = has_open_group() && group_[0].has_start && kind == RecordKind::succeeded;
    if (next && next->kind == RecordKind::succeeded && next->depth == record->depth && next->ticks >= record->ticks) {
      add_lone_call(*record, *next);
      at += record_size(next->body.size());
      outermost_at = start;
      ends_repeatable = true;
    } else if (!add(*record)) {
      return false;
    }
    if (kind == RecordKind::enter && group_.size() == 1) outermost_at = start;
    if (ends_repeatable && !has_open_group() && outermost_at < farthest_repeated)
      body_at_[outermost_at / sizeof(RecordHead)] = outermost_body_ + 1;
  }
  return true;
}

void BlockBuilder::restart() {
  close_group();
  block_.bytes.clear();
  block_.bodies.clear();
  block_.calls.clear();
  block_.stretches.clear();
  block_.stop_reason.clear();
  // Only one that was well filled is likely to be needed at its size again.
  table_.assign(16 * hashes_.size() < table_.size() ? 0 : table_.size(), 0);
  hashes_.clear();
  thread_ = {};
  has_told_thread_ = has_open_row_ = false;
  now_ = 0;
}

Block BlockBuilder::take() {
  table_.clear();
  hashes_.clear();
  has_told_thread_ = has_open_row_ = false;
  return std::exchange(block_, {});
}

Block BlockBuilder::peek_open_group() const {
  BlockBuilder copy;
  copy.thread_ = thread_;
  copy.group_ = group_;
  copy.group_bytes_ = group_bytes_;
  copy.close_group();
  return copy.take();
}

}  // namespace cudump
