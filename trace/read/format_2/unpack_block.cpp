// The reverse of trace/write/pack_block.cpp.
#include "trace/read/format_2/unpack_block.h"

#include <algorithm>
#include <bit>

#include "base/compression.h"

namespace cudump {
namespace {

// No chunk holds more calls than words, or grows beyond this with no more than one group in it.
constexpr size_t most_calls = size_t{16} << 20;

constexpr uint64_t early_bodies = 0x7f;

// Most calls are queries, whose bodies come early in the block and so have numbers of one byte. This fills in eight
// calls from eight bytes, and says how many of them were such numbers.
size_t take_early_bodies(uint64_t bytes, uint64_t known, std::span<uint32_t> calls) {
  using Bytes [[gnu::vector_size(8)]] = uint8_t;
  using Halves [[gnu::vector_size(16)]] = uint16_t;
  using Words [[gnu::vector_size(32)]] = uint32_t;
  constexpr uint64_t ones = 0x0101010101010101, high_bits = 0x80 * ones;
  const uint64_t indexes = bytes - ones;  // A 0, which stands for a new body, gets a high bit.
  const Words wide = __builtin_convertvector(__builtin_convertvector(std::bit_cast<Bytes>(indexes), Halves), Words);
  std::memcpy(calls.data(), &wide, sizeof wide);
  const uint64_t unknown =
      bytes + (early_bodies - std::min(known, early_bodies)) * ones;  // So does a body yet to come.
  return std::countr_zero((bytes | indexes | unknown) & high_bits) / 8;
}

// A copy of one stays in registers.
class Column {
 public:
  Column() = default;
  explicit Column(std::string_view bytes) : at_(bytes.begin()), end_(bytes.end()) {}

  // Nothing has been taken that was not there.
  bool is_sound() const { return end_ != nullptr; }
  size_t size() const { return end_ - at_; }
  bool empty() const { return at_ == end_; }
  size_t count_numbers() const {
    return std::count_if(at_, end_, [](char byte) { return (byte & 0x80) == 0; });
  }
  uint64_t peek_eight() const { return load<uint64_t>(at_); }

  std::string_view take(uint64_t count) {
    if (count <= size()) return {std::exchange(at_, at_ + count), count};
    *this = {};
    return {};
  }

  // Most have up to three bytes, in no order that a branch could foresee.
  [[gnu::always_inline]] uint64_t number() {
    const uint32_t bytes = size() >= sizeof bytes ? load<uint32_t>(at_) : UINT32_MAX, last_bytes = ~bytes & 0x808080;
    if (last_bytes == 0) [[unlikely]]
      return any_number();
    const uint32_t own = bytes & (last_bytes ^ (last_bytes - 1));
    at_ += std::countr_zero(last_bytes) / 8 + 1;
    return (own & 0x7f) | (own >> 1 & 0x3f80) | (own >> 2 & 0x1fc000);
  }
  // For those that nearly always have one.
  [[gnu::always_inline]] uint64_t small_number() {
    if (empty() || (*at_ & 0x80) != 0) [[unlikely]]
      return number();
    return *std::exchange(at_, at_ + 1);
  }

 private:
  [[gnu::always_inline]] uint64_t any_number() {
    std::string_view rest(at_, end_);
    const std::optional<uint64_t> taken = take_varint(rest);
    *this = taken ? Column(rest) : Column();
    return taken.value_or(0);
  }

  const char *at_ = nullptr, *end_ = nullptr;
};

struct BodyColumns {
  Column sizes, masks, changes, new_bodies;

  bool is_sound() const { return sizes.is_sound() && masks.is_sound() && changes.is_sound() && new_bodies.is_sound(); }
  StoredBody take(uint32_t size, uint32_t back) {
    if (back == 0) return {size, 0, {}, new_bodies.take(size)};
    StoredBody body{size, back, masks.take((size + StoredBody::bytes_in_mask - 1) / StoredBody::bytes_in_mask), {}};
    if (masks.is_sound()) body.bytes = changes.take(body.size_of_changes().value_or(UINT64_MAX));
    return body;
  }
};

// All are checked before any is made, so a false size takes no memory.
[[gnu::noinline]] bool fill_bodies(Block& block, size_t calls, BodyColumns columns) {
  std::vector<StoredBody> bodies;
  bodies.reserve(std::min(columns.sizes.count_numbers(), calls));
  size_t total = 0;
  while (!columns.sizes.empty()) {
    const uint64_t back = columns.sizes.small_number();
    if (back > bodies.size() || bodies.size() == most_calls) return false;
    const uint64_t size = back == 0 ? columns.sizes.number() : bodies[bodies.size() - back].size;
    if (size > largest_block - total) return false;
    bodies.push_back(columns.take(static_cast<uint32_t>(size), static_cast<uint32_t>(back)));
    total += size;
  }
  if (!columns.is_sound()) return false;
  block.set_bodies(std::move(bodies));
  return true;
}

[[gnu::noinline]] bool fill_calls(Block& block, size_t count, Column column) {
  const std::span<Block::Body> bodies = block.bodies;
  for (Block::Body& body : bodies.first(std::min<size_t>(bodies.size(), early_bodies))) body.keeps_place = true;
  block.calls.resize(count);
  uint64_t known = 0;
  for (std::span<uint32_t> rest = block.calls; !rest.empty();) {
    if (std::min(rest.size(), column.size()) > sizeof(uint64_t)) {
      const size_t taken = take_early_bodies(column.peek_eight(), known, rest);
      column.take(taken);
      rest = rest.subspan(taken);
      if (taken == sizeof(uint64_t)) continue;
    }
    const uint64_t written = column.small_number();
    if (written > known || known + (written == 0) > bodies.size()) return false;
    if (written != 0) bodies[written - 1].keeps_place = true;
    rest.front() = static_cast<uint32_t>(written == 0 ? known : written - 1);
    known += written == 0;
    rest = rest.subspan(1);
  }
  return column.is_sound();
}

[[gnu::noinline]] bool fill_stretches(Block& block, Column shapes, Column gaps, Column lengths) {
  block.stretches.reserve(std::min(lengths.count_numbers(), block.calls.size()) + 1);
  uint64_t now = 0, calls = 0;
  for (size_t room = 2 * block.calls.size() + 1; !shapes.empty() && room != 0; --room) {
    const uint64_t shape = shapes.small_number();
    Block::Stretch& stretch = block.stretches.emplace_back();
    stretch.kind = static_cast<StretchKind>(shape & 3);
    stretch.depth = static_cast<uint8_t>(shape >> 2);
    if (stretch.kind == StretchKind::thread) [[unlikely]] {
      stretch.start = shapes.number();
      continue;
    }
    const bool is_row = stretch.kind == StretchKind::estimated;
    stretch.calls = static_cast<uint32_t>(is_row ? shapes.small_number() : 1);
    if (stretch.calls == 0) return false;
    const uint64_t gap = is_row ? shapes.small_number() : gaps.number();
    stretch.start = now + ((gap >> 1) ^ (0 - (gap & 1)));
    stretch.length = lengths.number();
    now = stretch.start + stretch.calls * stretch.length;
    calls += stretch.calls;
  }
  return shapes.is_sound() && gaps.is_sound() && lengths.is_sound() && calls == block.calls.size();
}

bool fill(Block& block, size_t count, Column all) {
  std::array<uint64_t, 9> sizes{};
  for (uint64_t& size : sizes) size = all.number();
  std::array<Column, sizes.size()> columns;
  std::ranges::transform(sizes, columns.begin(), [&](uint64_t size) { return Column(all.take(size)); });
  if (!all.is_sound()) return false;
  auto [calls, shapes, gaps, lengths, body_sizes, masks, changes, new_bodies, stop_reason] = columns;
  block.stop_reason = stop_reason.take(stop_reason.size());
  return count <= std::min(calls.size(), most_calls) &&
         fill_bodies(block, count, {body_sizes, masks, changes, new_bodies}) && fill_calls(block, count, calls) &&
         fill_stretches(block, shapes, gaps, lengths);
}

}  // namespace

Result<Decompression> prepare_decompression(FileBytes frame) {
  const Result<size_t> size = decompressed_size(frame.bytes, largest_block);
  CUDUMP_TRY(size);
  return Decompression{std::move(frame), std::make_unique_for_overwrite<char[]>(*size), *size};
}

Result<FileBytes> Decompression::run() const {
  CUDUMP_TRY(decompress_into({room.get(), size}, frame.bytes));
  return FileBytes{{room.get(), size}, room};
}

Result<Block> unpack_block(const BlockHeader& header, const FileBytes& columns) {
  Block block;
  block.columns = columns.owner;
  if (!fill(block, header.calls, Column(columns.bytes))) return fail("a block's columns disagree");
  return block;
}

}  // namespace cudump
