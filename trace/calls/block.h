// A part of one lane, in which each distinct call is held once. Records of both formats, and live text, pass through
// this form; a segment holds it packed.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "trace/format/segment.h"
#include "trace/format/stored_body.h"

namespace cudump {

// A body is all of a call but its time, thread and depth: this head, the values of its arguments, and then, if it has
// ended, its result and what else its leave record added. A definition's body is the definition.
struct BodyHead {
  uint16_t function;
  uint8_t outcome;  // a Call::Outcome
  uint8_t unused;
  uint32_t arguments_size;
};

// Large bodies, which are mostly launches, are most of a block's bytes. Some readers need none of them, and the others
// need most only once. So a block that has been unpacked holds only their heads until they are asked for, and makes
// each in the place of the one that it is stored against.
constexpr size_t largest_small_body = 96;

class Block {
 public:
  struct Body {
    uint32_t start, size;      // in `bytes`
    uint32_t kin;              // a hash of its function and kernel; only while it is built
    bool is_partial = false;   // only its head is there
    bool keeps_place = false;  // it may be wanted again
  };

  // One call that has time stamps, or a row of repeats that have none, or a change of thread.
  struct Stretch {
    StretchKind kind;
    uint8_t depth;
    uint32_t calls;
    uint64_t start;   // in ticks; or the bytes of a ThreadName
    uint64_t length;  // the ticks that each call took, or has room for
  };

  std::string bytes;
  std::vector<Body> bodies;     // in the order of their first calls
  std::vector<uint32_t> calls;  // the index of each one's body
  std::vector<Stretch> stretches;
  std::string stop_reason;  // if recording stopped behind it

  std::shared_ptr<const void> columns;  // that its stored bodies are views of

  std::string_view body(size_t index) const { return {bytes.data() + bodies[index].start, bodies[index].size}; }
  bool is_large(size_t index) const { return bodies[index].is_partial || bodies[index].size > largest_small_body; }
  // It may move the other bodies, and leave large ones partial.
  std::string_view whole_body(size_t index) {
    if (bodies[index].is_partial) complete(index);
    return body(index);
  }
  void set_bodies(std::vector<StoredBody> stored);
  // With no size and no checksum yet.
  BlockHeader summary(BlockName name) const;

 private:
  uint32_t append(size_t index, uint32_t size);
  void make_whole(size_t index);
  void complete(size_t index);

  std::vector<StoredBody> stored_;
  std::vector<uint32_t> head_starts_;
};

}  // namespace cudump
