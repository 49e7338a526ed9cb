// The reader of format 2, and the packer. An input is a mode byte, a schema, changes, and the records of some chunks.
#include "base/compression.h"
#include "read_trace.h"
#include "trace/write/pack_block.h"

using namespace cudump;

namespace {

// Hardly a mutation gets past a checksum, so changes are also made beneath each.
enum class Changed : uint8_t { buffer, segment, headers, columns };

// Each change is three bytes: a place, and the bits to flip there.
void change(std::string& bytes, std::string_view changes) {
  for (; changes.size() >= 3 && !bytes.empty(); changes.remove_prefix(3)) {
    char& byte = bytes[load<uint16_t>(changes.data()) % bytes.size()];
    byte = static_cast<char>(byte ^ changes[2]);
  }
}

template <class T>
std::string bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

std::string chunk_of(BlockName name, std::string_view records) {
  const auto size = static_cast<uint32_t>((records.size() / sizeof(Chunk) + 2) * sizeof(Chunk));
  std::string chunk =
      bytes_of(Chunk{name, Chunk::State::closed, size, static_cast<uint32_t>(records.size())}).append(records);
  chunk.resize(size);
  return chunk;
}

std::string block_of(BlockName name, std::string_view records, Changed what, std::string_view changes) {
  const std::string packed = ChunkPacker().pack(records, name);
  std::string head = packed.substr(0, sizeof(BlockHeader));
  std::string columns = decompress(packed.substr(head.size()), largest_block).value();
  if (what == Changed::headers) change(head, changes);
  if (what == Changed::columns) change(columns, changes);
  const std::string frame = compress(columns);
  auto header = load<BlockHeader>(head.data());
  header.size = static_cast<uint32_t>(frame.size());
  header.checksum = header.right_checksum();
  return bytes_of(header) + frame;
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer calls it.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (size == 0) return 0;
  std::string_view input(reinterpret_cast<const char*>(data) + 1, size - 1);
  const auto what = static_cast<Changed>(data[0] & 3);
  const FuzzedTrace trace(2, input);
  const std::string_view changes = take_part(input, file_separator);
  std::string chunks, segment = segment_header(trace.hash);
  std::vector<IndexEntry> index;
  for (const BlockName name : {BlockName{definitions_lane, 0}, {1, 0}, {2, 0}, {1, 1}, {1, 3}}) {
    const std::string records = trace.with_hash(take_part(input, file_separator));
    const std::string block = block_of(name, records, what, name.lane == definitions_lane ? "" : changes);
    chunks += chunk_of(name, records);
    index.push_back({load<BlockHeader>(block.data()), segment.size()});
    segment += block;
  }
  segment += pack_end(std::array{BlockName{1, 4}});
  if ((data[0] & 4) != 0) segment += pack_index(index);

  BufferHeader header{.end = sizeof header + chunks.size()};
  header.magic.set(buffer_magic);
  std::string file = what == Changed::buffer ? bytes_of(header) + chunks : segment;
  if (what == Changed::buffer || what == Changed::segment) change(file, changes);
  trace.put(what == Changed::buffer ? buffer_file : "calls.0", file);
  trace.read_all();
  return 0;
}
