// A segment is a file of packed blocks: see docs/trace-format.md.
#pragma once

#include "trace/format/buffer.h"

namespace cudump {

struct SegmentHeader {
  static constexpr std::string_view signature = "CUDUMPs2";

  FixedText<8> magic;
  FixedText<32> schema;  // so that the calls can be read if the definitions are lost
};

// Blocks of these lanes hold no records. The first ends a long segment, and lists its blocks as IndexEntry. The second
// says that the process is wholly packed, and lists the BlockName that would have come next in each lane.
constexpr uint32_t index_lane = gpu_lane - 1, end_lane = gpu_lane - 2;

// All that a reader needs in order to pass over a block. One zstd frame follows.
struct BlockHeader {
  static constexpr std::string_view signature =
      "\xcb"
      "LK2";

  FixedText<4> magic;
  uint32_t size;  // of what follows
  BlockName name;
  uint32_t calls;
  uint32_t tid;  // 0 if it has calls of several threads
  uint64_t first_ticks, last_ticks;
  uint64_t checksum;  // of all the above

  uint64_t right_checksum() const;
  bool is_whole() const { return magic.get() == signature && checksum == right_checksum(); }
};

struct IndexEntry {
  BlockHeader header;
  uint64_t offset;  // of the header in its segment
};

// What the first byte of a stretch says, in a packed block.
enum class StretchKind : uint8_t { timed, estimated, estimated_start, thread, invalid };

constexpr size_t largest_block = size_t{1} << 30;

// Definitions have segments of their own, which --last does not delete.
struct SegmentName {
  bool has_definitions;
  uint32_t number;

  std::string str() const;
  static std::optional<SegmentName> parse(std::string_view name);
};

}  // namespace cudump
