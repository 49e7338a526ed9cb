#pragma once

#include "trace/calls/block.h"

namespace cudump {

// Joins the enter and leave records of one lane into calls. A group is an outermost call and those made inside it.
class BlockBuilder {
 public:
  // False if it is of no known kind. Values are checked when they are read.
  bool add(const Record& record);
  // The records of a chunk, to a new builder. False if they stop making sense before their end.
  bool add_chunk(std::string_view records);

  size_t whole_calls() const { return block_.calls.size(); }
  bool has_open_group() const { return !group_.empty(); }
  // Its open calls stay unfinished.
  void close_group();
  // As new, but with the memory that it has.
  void restart();
  const Block& block() const { return block_; }
  // The whole groups so far. An open one stays in hand.
  Block take();
  // The open group alone, as it stands.
  Block peek_open_group() const;

 private:
  struct Pending {
    uint16_t function;
    uint8_t depth, written_depth;
    bool has_start;
    RecordKind end = RecordKind::invalid;
    uint16_t kernel = 0;
    uint64_t start_ticks, end_ticks = 0;
    size_t arguments_at, arguments_size, leave_at = 0, leave_size = 0;  // in `group_bytes_`
  };

  void enter(const Record& record, bool has_start);
  void leave(const Record& record);
  size_t add_repeats(std::string_view records, size_t at);
  void add_lone_call(const Record& enter, const Record& leave);
  void tell_thread();
  void note_time(uint64_t ticks);
  void add_call(const Pending& call, std::string_view arguments, std::string_view leave);
  std::string_view merge_outputs(std::string_view arguments, std::string_view leave);
  uint32_t intern_from(size_t start, uint32_t kin);

  Block block_;
  ThreadName thread_;
  bool has_told_thread_ = false;
  uint64_t now_ = 0;
  bool has_open_row_ = false;    // of repeats, whose room the next time stamp tells
  std::vector<uint32_t> table_;  // of bodies by hash, each plus 1
  std::vector<uint32_t> hashes_;

  std::vector<Pending> group_;
  std::vector<size_t> open_;
  std::string group_bytes_;
  uint32_t outermost_body_ = 0;  // of the last group
  std::vector<std::string_view> values_;
  std::string ending_;
  // Of a chunk: each repeatable call's body plus 1, by the place of its enter record over the size of a head.
  std::vector<uint32_t> body_at_;
};

}  // namespace cudump
