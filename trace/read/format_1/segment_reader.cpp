#include "trace/read/format_1/segment_reader.h"

#include <thread>

#include "base/compression.h"
#include "base/numbers.h"
#include "trace/format/blobs.h"
#include "trace/format/kind.h"

namespace cudump::format_1 {

uint32_t record_head(std::string_view payload, size_t offset) {
  constexpr size_t longest_folded = 48;
  constexpr uint64_t multiplier = 0x9e3779b97f4a7c15;
  uint64_t digest = 0;
  if (payload.size() > longest_folded) {
    digest = hash_of(payload);
  } else {
    size_t at = 0;
    for (; at + sizeof digest <= payload.size(); at += sizeof digest) digest ^= load<uint64_t>(&payload[at]);
    digest ^= load_number(payload.data() + at, payload.size() - at);
  }
  const auto check =
      static_cast<uint32_t>(((digest ^ digest >> 32) + (offset << 8) + payload.size()) * multiplier >> 40);
  return check << 8 | static_cast<uint32_t>(std::min<size_t>(payload.size(), long_record));
}

SegmentReader::SegmentReader(FileBytes file) : file_(std::move(file)), rest_(file_.bytes) {
  packed_ = rest_.starts_with(packed_magic);
  if (packed_ || rest_.starts_with(raw_magic))
    rest_.remove_prefix(raw_magic.size());
  else
    state_ = rest_.size() < raw_magic.size() ? State::cut : State::damaged;
}

bool SegmentReader::next(Record& record) {
  if (state_ != State::open || !(packed_ ? next_packed(record) : next_raw(record))) return false;
  if (record.kind > RecordKind::finished) {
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
  // Damage to an archive may unpack as zeros, which would pass for unwritten room.
  fault = head != 0 ? State::damaged : file_.is_damaged ? State::cut : State::open;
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

SegmentReader::State SegmentReader::unpack_columns() {
  constexpr size_t largest_column = (size_t{1} << 30) + (256 << 10);
  for (FileBytes& column : columns_) {
    if (rest_.size() < sizeof(uint32_t)) return State::cut;
    const size_t size = load<uint32_t>(rest_.data());
    rest_.remove_prefix(sizeof(uint32_t));
    if (size > rest_.size()) return State::cut;
    auto bytes = decompress(rest_.substr(0, size), largest_column);
    if (!bytes) return State::damaged;
    column = FileBytes::owning(std::move(*bytes));
    rest_.remove_prefix(size);
  }
  return State::open;
}

bool SegmentReader::next_packed(Record& record) {
  std::string_view &times = columns_[0].bytes, &bodies = columns_[1].bytes;
  while (times.empty() && state_ == State::open) state_ = unpack_columns();
  if (state_ != State::open) return false;
  state_ = State::damaged;
  const auto tag = static_cast<uint8_t>(times[0]);
  const size_t length = number_length(tag);
  if (length >= times.size() || bodies.empty()) return false;
  size_t size = static_cast<uint8_t>(bodies[0]);
  bodies.remove_prefix(1);
  if (size == long_record && bodies.size() >= sizeof(uint32_t)) {
    size = load<uint32_t>(bodies.data());
    bodies.remove_prefix(sizeof(uint32_t));
  }
  if (size > bodies.size()) return false;
  record = {static_cast<RecordKind>(tag >> 3), load_number(times.data() + 1, length), bodies.substr(0, size)};
  times.remove_prefix(1 + length);
  bodies.remove_prefix(size);
  state_ = State::open;
  return true;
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

}  // namespace cudump::format_1
