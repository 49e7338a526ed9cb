// What a lane is told, in the order that it happens: see docs/trace-format.md.
#pragma once

#include <cstdint>
#include <string_view>

namespace cudump {

constexpr int format_version = 2;

// The numbers are part of both formats.
enum class RecordKind : uint8_t {
  begin,   // as `thread`, and first in its chunk
  thread,  // says whose calls follow
  enter,
  succeeded,
  failed,
  definition,
  continued,  // the last of its chunk
  stopped,    // the last of its lane, and its body says why
  finished,   // only in format 1
  revised,    // replaces the arguments of the open call
  repeating,  // a call has begun with the arguments of an earlier one
  repeated,   // and has ended as that one did
  invalid,    // and all above
};

struct Record {
  RecordKind kind;
  uint64_t ticks;
  std::string_view body;
  uint8_t depth = 0;
  // Of an enter record. In a leave record it is the id of the call's kernel, if any, which helps in packing.
  uint16_t function = 0;
};

// The body of a thread record. `ordinal` tells apart threads that had the same id.
struct ThreadName {
  uint32_t tid = 0, ordinal = 0;

  bool operator==(const ThreadName&) const = default;
};

// In a leave record, the index of a map of things that cudump adds to the call.
constexpr uint8_t notes_index = 0xff;
// Likewise for tags. In an enter record they follow the arguments.
constexpr uint8_t tags_index = 0xfe;
constexpr uint32_t max_call_depth = 0xff;

constexpr uint32_t definitions_lane = 0, scans_lane = UINT32_MAX - 3, gpu_lane = UINT32_MAX;
// Added to the number of a lane of calls, it gives that of the same thread's tensors.
constexpr uint32_t first_tensor_lane = 0x8000'0000;

// Such a lane holds the calls of one thread at a time.
constexpr bool is_call_lane(uint32_t lane) { return lane != definitions_lane && lane < first_tensor_lane; }
constexpr bool is_tensor_lane(uint32_t lane) { return lane >= first_tensor_lane && lane < scans_lane; }
// A reader holds a block of each lane, and one of tensors takes more room unpacked than its chunk did.
constexpr size_t largest_tensor_chunk = size_t{128} << 10;

}  // namespace cudump
