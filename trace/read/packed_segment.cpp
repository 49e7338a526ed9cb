#include "trace/read/packed_segment.h"

#include "base/compression.h"
#include "base/numbers.h"

namespace cudump {
namespace {

constexpr size_t block_size = size_t{128} << 10;

void append_number(std::string& out, uint64_t number, size_t length) {
  out.append(reinterpret_cast<const char*>(&number), length);
}

}  // namespace

void SegmentPacker::add(const Record& record) {
  const uint64_t ticks = record.ticks - std::exchange(last_ticks_, record.ticks);
  const auto length = std::min<unsigned>(7, static_cast<unsigned>(std::bit_width(ticks) + 7) / 8);
  const auto tag = static_cast<uint8_t>(static_cast<unsigned>(record.kind) << 3 | length);
  append_number(times_, tag, 1);
  append_number(times_, ticks, number_length(tag));
  append_number(bodies_, std::min<size_t>(record.body.size(), long_record), 1);
  if (record.body.size() >= long_record) append_number(bodies_, record.body.size(), sizeof(uint32_t));
  bodies_ += record.body;
  if (bodies_.size() >= block_size) flush();
}

void SegmentPacker::flush() {
  if (times_.empty()) return;
  for (std::string* column : {&times_, &bodies_}) {
    const std::string frame = compress(*column);
    append_number(packed_, frame.size(), sizeof(uint32_t));
    packed_ += frame;
    column->clear();
  }
}

std::string SegmentPacker::finish() {
  flush();
  return std::move(packed_);
}

Result<bool> PackedBlock::unpack(std::string_view& rest) {
  times_at_ = times_.size();
  std::array<std::string, 2> columns;
  for (std::string& column : columns) {
    if (rest.size() < sizeof(uint32_t)) return false;
    const size_t size = load<uint32_t>(rest.data());
    rest.remove_prefix(sizeof(uint32_t));
    if (size > rest.size()) return false;
    auto bytes = decompress(rest.substr(0, size), max_record_size + 2 * block_size);
    if (!bytes) return tl::unexpected(bytes.error());
    column = std::move(*bytes);
    rest.remove_prefix(size);
  }
  times_ = std::move(columns[0]);
  bodies_ = std::move(columns[1]);
  times_at_ = bodies_at_ = 0;
  return true;
}

Result<Record> PackedBlock::take() {
  const auto tag = static_cast<uint8_t>(times_[times_at_]);
  const size_t length = number_length(tag);
  if (length >= times_.size() - times_at_ || bodies_at_ == bodies_.size()) return fail("a block's columns disagree");
  const uint64_t ticks = load_number(&times_[times_at_ + 1], length);
  times_at_ += 1 + length;
  size_t size = static_cast<uint8_t>(bodies_[bodies_at_++]);
  if (size == long_record && bodies_.size() - bodies_at_ >= sizeof(uint32_t)) {
    size = load<uint32_t>(&bodies_[bodies_at_]);
    bodies_at_ += sizeof(uint32_t);
  }
  if (size > bodies_.size() - bodies_at_) return fail("a block's columns disagree");
  bodies_at_ += size;
  return Record{static_cast<RecordKind>(tag >> 3), ticks, {bodies_.data() + bodies_at_ - size, size}};
}

}  // namespace cudump
