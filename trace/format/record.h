#pragma once

#include "trace/format/encoder.h"

namespace cudump {

// The framing of a segment file: see docs/trace-format.md.
constexpr int format_version = 1;
constexpr std::string_view raw_magic = "CUDUMPr1";
constexpr std::string_view packed_magic = "CUDUMPz1";

enum class RecordKind : uint8_t {
  begin,  // its time is absolute; every other record's is the ticks since the one before
  thread,
  enter,
  succeeded,
  failed,
  definition,
  // A segment's last record is one of these:
  continued,
  stopped,
  finished,
  invalid,  // and all above
};

constexpr bool ends_segment(RecordKind kind) { return kind >= RecordKind::continued; }

struct Record {
  RecordKind kind;
  uint64_t ticks;
  std::string_view body;
};

// In a leave record, the index of a map of things that cudump adds to the call.
constexpr uint8_t notes_index = 0xff;
// Likewise for tags. In an enter record they follow the arguments.
constexpr uint8_t tags_index = 0xfe;
constexpr uint32_t max_call_depth = 0xff;

// A head is a byte of length and three of checksum. It is never zero, which is what unwritten room holds.
constexpr size_t head_size = sizeof(uint32_t);
constexpr uint32_t long_record = 0xff;  // the length follows the head
constexpr size_t max_record_size = size_t{1} << 30;

inline uint32_t make_head(uint64_t digest, size_t size, size_t offset) {
  constexpr uint64_t multiplier = 0x9e3779b97f4a7c15;
  const auto check = static_cast<uint32_t>(((digest ^ digest >> 32) + (offset << 8) + size) * multiplier >> 40);
  return check << 8 | static_cast<uint32_t>(std::min<size_t>(size, long_record));
}

// The head of a payload whose record starts at `offset` in its segment.
uint32_t record_head(std::string_view payload, size_t offset);

// The head is stored last, so a reader, or a kill, finds the whole record or none of it.
inline void publish_head(char* record, uint32_t head) {
  __atomic_thread_fence(__ATOMIC_RELEASE);
  std::memcpy(record, &head, sizeof head);
}

// Frames the payload that lies behind room for a head at `record`, and returns the end of the record.
char* seal_record(char* record, size_t payload_size, size_t offset);
// Writes a record whose body is ready, where there is room for it. Returns its end.
char* put_record(char* segment, char* at, RecordKind kind, uint64_t ticks, std::string_view body);

}  // namespace cudump
