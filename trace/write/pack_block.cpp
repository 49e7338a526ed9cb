// The reverse is in trace/read/format_2/unpack_block.cpp.
#include "trace/write/pack_block.h"

#include <utility>

#include "trace/format/kind.h"

namespace cudump {
namespace {

template <class T>
std::string_view bytes_of(std::span<T> items) {
  return {reinterpret_cast<const char*>(items.data()), items.size_bytes()};
}

std::string with_header(BlockHeader header, std::string_view rest) {
  header.magic.set(BlockHeader::signature);
  header.size = static_cast<uint32_t>(rest.size());
  header.checksum = header.right_checksum();
  return std::string(bytes_of(std::span(&header, 1))).append(rest);
}

constexpr size_t longest_number = 10, word = sizeof(uint32_t);

}  // namespace

void ChunkPacker::Column::start(size_t most_bytes) {
  // Not cleared, so that only the pages in use cost memory.
  if (most_bytes >= size_) {
    size_ = 2 * most_bytes + 1;
    memory_ = std::make_unique_for_overwrite<char[]>(size_);
  }
  end_ = memory_.get();
}

// Bodies are numbered as they first turn up, so a new one needs no number.
void ChunkPacker::add_calls(const Block& block) {
  calls_.start(5 * block.calls.size());
  Column column = std::move(calls_);  // so that its end stays in a register
  uint32_t known = 0;
  for (const uint32_t body : block.calls) {
    column.add_number(body == known ? 0 : body + 1);
    known += body == known;
  }
  calls_ = std::move(column);
}

void ChunkPacker::add_stretches(const Block& block) {
  for (Column* column : {&shapes_, &gaps_, &lengths_}) column->start(2 * longest_number * block.stretches.size());
  uint64_t now = 0;
  for (const Block::Stretch& stretch : block.stretches) {
    shapes_.add_number(static_cast<uint64_t>(stretch.kind) | uint64_t{stretch.depth} << 2);
    if (stretch.kind == StretchKind::thread) {
      shapes_.add_number(stretch.start);
      continue;
    }
    const bool is_row = stretch.kind == StretchKind::estimated;
    if (is_row) shapes_.add_number(stretch.calls);
    (is_row ? shapes_ : gaps_).add_number(zigzag(static_cast<int64_t>(stretch.start - now)));
    lengths_.add_number(stretch.length);
    now = stretch.start + stretch.calls * stretch.length;
  }
}

// A bit for each word says whether it has changed. Each word is stored, and kept only if so.
void ChunkPacker::add_changes(std::string_view body, const char* earlier) {
  char *masks = masks_.end(), *changes = changes_.end();
  for (size_t start = 0; start < body.size(); start += 8 * word) {
    unsigned mask = 0;
    const size_t end = std::min(body.size(), start + 8 * word);
    const bool is_same = end - start == 8 * word && std::memcmp(&body[start], earlier + start, 8 * word) == 0;
    for (size_t at = is_same ? end : start; at < end; at += word) {
      const size_t size = std::min(word, end - at);
      const auto now = size == word ? load<uint32_t>(&body[at]) : static_cast<uint32_t>(load_number(&body[at], size));
      const bool has_changed = now != (size == word ? load<uint32_t>(earlier + at) : load_number(earlier + at, size));
      std::memcpy(changes, &now, word);
      changes += has_changed ? size : 0;
      mask |= unsigned{has_changed} << (at - start) / word;
    }
    *masks = static_cast<char>(mask);
    ++masks;
  }
  masks_.advance(masks - masks_.end());
  changes_.advance(changes - changes_.end());
}

// A launch is stored against the last of its kernel, and any other call against the last of its function.
void ChunkPacker::add_bodies(const Block& block) {
  sizes_.start(longest_number * block.bodies.size());
  masks_.start(block.bytes.size() / (8 * word) + block.bodies.size());
  changes_.start(block.bytes.size() + word);
  new_bodies_.start(block.bytes.size());
  constexpr unsigned table_bits = 12;
  std::array<uint32_t, size_t{1} << table_bits> latest{};
  for (uint32_t index = 0; index < block.bodies.size(); ++index) {
    const Block::Body& body = block.bodies[index];
    const uint32_t earlier = std::exchange(latest[mix(body.kin, body.size) >> (64 - table_bits)], index);
    const bool has_kin =
        earlier != index && block.bodies[earlier].size == body.size && block.bodies[earlier].kin == body.kin;
    sizes_.add_number(has_kin ? index - earlier : 0);
    if (has_kin) {
      add_changes(block.body(index), block.body(earlier).begin());
    } else {
      sizes_.add_number(body.size);
      new_bodies_.advance(block.body(index).copy(new_bodies_.end(), body.size));
    }
  }
}

std::string ChunkPacker::pack(std::string_view records, BlockName name) {
  builder_.restart();
  const bool is_sound = builder_.add_chunk(records);
  builder_.close_group();
  const Block& block = builder_.block();
  add_calls(block);
  add_stretches(block);
  add_bodies(block);
  const std::string_view stop_reason =
      is_sound ? std::string_view(block.stop_reason) : "something has overwritten the tracer's records";
  std::array<std::string_view, 10> parts{"",
                                         calls_.written(),
                                         shapes_.written(),
                                         gaps_.written(),
                                         lengths_.written(),
                                         sizes_.written(),
                                         masks_.written(),
                                         changes_.written(),
                                         new_bodies_.written(),
                                         stop_reason};
  Column sizes;
  sizes.start(longest_number * parts.size());
  for (const std::string_view part : std::span(parts).subspan(1)) sizes.add_number(part.size());
  parts[0] = sizes.written();
  return with_header(block.summary(name), compressor_.compress(parts));
}

// Its size comes last, so that it is found from the end of the file.
std::string pack_index(std::span<const IndexEntry> entries) {
  std::string rest = compress(bytes_of(entries));
  const auto size = static_cast<uint32_t>(sizeof(BlockHeader) + rest.size() + sizeof(uint32_t));
  rest += bytes_of(std::span(&size, 1));
  return with_header({.name = {index_lane, 0}}, rest);
}

std::string pack_end(std::span<const BlockName> next) {
  return with_header({.name = {end_lane, 0}}, compress(bytes_of(next)));
}

std::string segment_header(std::string_view schema_hash) {
  SegmentHeader header{};
  header.magic.set(SegmentHeader::signature);
  header.schema.set(schema_hash);
  return std::string(bytes_of(std::span(&header, 1)));
}

}  // namespace cudump
