#include "trace/read/segment_reader.h"

#include <thread>

#include "base/numbers.h"

namespace cudump {

SegmentReader::SegmentReader(FileBytes file) : file_(std::move(file)), rest_(file_.bytes) {
  packed_ = rest_.starts_with(packed_magic);
  if (packed_ || rest_.starts_with(raw_magic))
    rest_.remove_prefix(raw_magic.size());
  else
    state_ = rest_.size() < raw_magic.size() ? State::cut : State::damaged;
}

bool SegmentReader::next(Record& record) {
  if (state_ != State::open || !(packed_ ? next_packed(record) : next_raw(record))) return false;
  if (record.kind >= RecordKind::invalid) {
    state_ = State::damaged;
    return false;
  }
  ticks_ += record.ticks;
  record.ticks = ticks_;
  if (ends_segment(record.kind)) state_ = State::ended;
  return true;
}

std::string_view SegmentReader::payload_at(size_t offset, State& fault) const {
  std::string_view rest = file_.bytes.substr(offset);
  fault = State::cut;
  if (rest.size() < head_size) return {};
  const auto head = load<uint32_t>(rest.data());
  __atomic_thread_fence(__ATOMIC_ACQUIRE);
  rest.remove_prefix(head_size);
  size_t size = head & 0xff;
  if (size == long_record) {
    if (rest.size() < sizeof(uint32_t)) return {};
    size = load<uint32_t>(rest.data());
    rest.remove_prefix(sizeof(uint32_t));
  }
  if (size > rest.size()) return {};
  fault = head == 0 ? State::open : State::damaged;
  const std::string_view payload = rest.substr(0, size);
  if (size == 0 || record_head(payload, offset) != head) return {};
  return number_length(static_cast<uint8_t>(payload[0])) < size ? payload : std::string_view();
}

bool SegmentReader::next_raw(Record& record) {
  State fault{};
  std::string_view payload = payload_at(offset(), fault);
  if (payload.empty() && fault != State::open) {
    // A head that straddles two cache lines can be seen half stored.
    std::this_thread::yield();
    payload = payload_at(offset(), fault);
  }
  if (payload.empty()) {
    state_ = fault;
    return false;
  }
  rest_.remove_prefix(static_cast<size_t>(payload.data() + payload.size() - rest_.data()));
  const auto tag = static_cast<uint8_t>(payload[0]);
  const size_t length = number_length(tag);
  record = {static_cast<RecordKind>(tag >> 3), load_number(payload.data() + 1, length), payload.substr(1 + length)};
  return true;
}

bool SegmentReader::next_packed(Record& record) {
  while (block_.empty()) {
    const Result<bool> whole = block_.unpack(rest_);
    if (whole && *whole) continue;
    state_ = whole ? State::cut : State::damaged;
    return false;
  }
  const Result<Record> taken = block_.take();
  if (taken)
    record = *taken;
  else
    state_ = State::damaged;
  return taken.has_value();
}

bool SegmentReader::has_hole() const {
  if (packed_ || state_ != State::open) return false;
  // A kill leaves at most one unsealed record here, and a chance match of its bytes is rare. Only short records are
  // tried, which bounds the work.
  State fault{};
  for (size_t at = offset() + 1; (at = file_.bytes.find_first_not_of('\0', at)) != std::string_view::npos; ++at)
    if (static_cast<uint8_t>(file_.bytes[at]) != long_record && !payload_at(at, fault).empty())
      return payload_at(offset(), fault).empty();  // unless a running process has just filled the place
  return false;
}

}  // namespace cudump
