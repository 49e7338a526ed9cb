// The reverse of trace/write/pack_block.cpp.
#include "trace/read/format_2/unpack_block.h"

#include <bit>

#include "base/compression.h"

namespace cudump {
namespace {

// No chunk holds more calls than words, or grows beyond this with no more than one group in it.
constexpr size_t most_calls = size_t{16} << 20;

// Most calls are queries, whose bodies come early in the block and so have numbers of one byte. This fills in eight
// calls from eight bytes, and says how many of them were such numbers.
size_t take_early_bodies(uint64_t bytes, uint64_t known, std::span<uint32_t> calls) {
  constexpr uint64_t ones = 0x0101010101010101, high_bits = 0x80 * ones;
  const uint64_t indexes = bytes - ones;  // A 0, which stands for a new body, gets a high bit.
#pragma GCC unroll 8
  for (size_t place = 0; place < sizeof bytes; ++place) calls[place] = static_cast<uint8_t>(indexes >> 8 * place);
  const uint64_t unknown = bytes + (0x7f - std::min<uint64_t>(known, 0x7f)) * ones;  // So does a body yet to come.
  return std::countr_zero((bytes | indexes | unknown) & high_bits) / 8;
}

class Unpacker {
 public:
  bool split(std::string_view bytes) {
    const std::array columns{&calls_, &shapes_,  &gaps_,       &lengths_,    &sizes_,
                             &masks_, &changes_, &new_bodies_, &stop_reason_};
    std::array<uint64_t, columns.size()> lengths{};
    for (uint64_t& length : lengths) length = number(bytes);
    for (size_t index = 0; index < columns.size(); ++index) *columns[index] = take(bytes, lengths[index]);
    return is_sound_;
  }

  bool fill(Block& block, size_t calls) {
    block.stop_reason = stop_reason_;
    return fill_bodies(block) && fill_calls(block, calls) && fill_stretches(block);
  }

 private:
  [[gnu::always_inline]] uint64_t number(std::string_view& column) {
    // Most have one byte or two, in no order that a branch could foresee.
    if (column.size() >= 2 && (column[0] & column[1] & 0x80) == 0) {
      const uint64_t low = static_cast<uint8_t>(column[0]), high = static_cast<uint8_t>(column[1]), has_high = low >> 7;
      column.remove_prefix(1 + has_high);
      return (low & 0x7f) | high * has_high << 7;
    }
    std::string_view rest = column;
    const std::optional<uint64_t> taken = take_varint(rest);
    column = rest;
    is_sound_ &= taken.has_value();
    return taken.value_or(0);
  }

  std::string_view take(std::string_view& column, uint64_t size) {
    is_sound_ &= size <= column.size();
    const std::string_view front = column.substr(0, size);
    column.remove_prefix(front.size());
    return front;
  }

  StoredBody take_body(uint32_t size, uint32_t back) {
    if (back == 0) return {size, 0, {}, take(new_bodies_, size)};
    StoredBody body{size, back, take(masks_, (size + StoredBody::bytes_in_mask - 1) / StoredBody::bytes_in_mask), {}};
    body.bytes = take(changes_, body.size_of_changes().value_or(UINT64_MAX));
    return body;
  }

  // All are checked before any is made, so a false size takes no memory.
  bool fill_bodies(Block& block) {
    std::vector<StoredBody> bodies;
    size_t total = 0;
    while (!sizes_.empty() && is_sound_) {
      const uint64_t back = number(sizes_);
      if (back > bodies.size() || bodies.size() == most_calls) return false;
      const uint64_t size = back == 0 ? number(sizes_) : bodies[bodies.size() - back].size;
      if (size > largest_block - total) return false;
      bodies.push_back(take_body(static_cast<uint32_t>(size), static_cast<uint32_t>(back)));
      total += size;
    }
    if (is_sound_) block.set_bodies(std::move(bodies));
    return is_sound_;
  }

  bool fill_calls(Block& block, size_t count) {
    if (count > std::min(calls_.size(), most_calls)) return false;
    block.calls.resize(count);
    uint64_t known = 0;
    std::string_view column = calls_;  // so that it stays in registers
    for (std::span<uint32_t> rest = block.calls; !rest.empty();) {
      const uint64_t written = number(column);
      if (written > known) return false;
      rest.front() = static_cast<uint32_t>(written == 0 ? known : written - 1);
      known += written == 0;
      rest = rest.subspan(1);
      if (std::min(rest.size(), column.size()) < sizeof(uint64_t)) continue;
      const size_t taken = take_early_bodies(load<uint64_t>(column.data()), known, rest);
      column.remove_prefix(taken);
      rest = rest.subspan(taken);
    }
    return is_sound_ && known <= block.bodies.size();
  }

  bool fill_stretches(Block& block) {
    uint64_t now = 0, calls = 0;
    block.stretches.reserve(std::min(shapes_.size(), block.calls.size() + 1));
    while (!shapes_.empty() && is_sound_ && block.stretches.size() <= 2 * block.calls.size()) {
      const uint64_t shape = number(shapes_);
      Block::Stretch stretch{static_cast<StretchKind>(shape & 3), static_cast<uint8_t>(shape >> 2), 0, 0, 0};
      if (stretch.kind == StretchKind::thread) {
        stretch.start = number(shapes_);
      } else {
        const bool is_row = stretch.kind == StretchKind::estimated;
        stretch.calls = static_cast<uint32_t>(is_row ? number(shapes_) : 1);
        if (stretch.calls == 0) return false;
        const uint64_t gap = number(is_row ? shapes_ : gaps_);
        stretch.start = now + ((gap >> 1) ^ (0 - (gap & 1)));
        stretch.length = number(lengths_);
        now = stretch.start + stretch.calls * stretch.length;
      }
      calls += stretch.calls;
      block.stretches.push_back(stretch);
    }
    return is_sound_ && calls == block.calls.size();
  }

  std::string_view calls_, shapes_, gaps_, lengths_, sizes_, masks_, changes_, new_bodies_, stop_reason_;
  bool is_sound_ = true;
};

}  // namespace

Result<Block> unpack_block(const BlockHeader& header, std::string_view frame) {
  Result<std::string> columns = decompress(frame, largest_block);
  CUDUMP_TRY(columns);
  Unpacker unpacker;
  Block block;
  block.columns = std::make_shared<const std::string>(std::move(*columns));
  if (!unpacker.split(*block.columns) || !unpacker.fill(block, header.calls)) return fail("a block's columns disagree");
  return block;
}

}  // namespace cudump
