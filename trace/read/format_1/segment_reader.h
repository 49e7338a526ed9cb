// The records of one segment file of format 1, raw or packed: see docs/trace-format-1.md.
#pragma once

#include "base/files.h"
#include "trace/format/record.h"

namespace cudump::format_1 {

constexpr std::string_view raw_magic = "CUDUMPr1";
constexpr std::string_view packed_magic = "CUDUMPz1";

constexpr bool ends_segment(RecordKind kind) { return kind >= RecordKind::continued; }

// A raw record's head is a byte of length and three of checksum. It is never zero, which is what unwritten room holds.
constexpr size_t head_size = sizeof(uint32_t);
constexpr uint32_t long_record = 0xff;  // the length follows the head
// Of a payload whose record starts at `offset` in its segment.
uint32_t record_head(std::string_view payload, size_t offset);

class SegmentReader {
 public:
  enum class State {
    open,     // nothing is wrong, and a running process may write more
    ended,    // by a record that says so
    cut,      // the file stops short
    damaged,  // a checksum or the framing is wrong
  };

  explicit SegmentReader(FileBytes file);

  // The record lives until the next call, and its body is as stored. Without one, state() says why.
  bool next(Record& record);
  State state() const { return state_; }
  size_t offset() const { return file_.bytes.size() - rest_.size(); }
  // Of an open segment: true if whole records lie behind the place where reading stopped.
  bool has_hole() const;

 private:
  bool next_raw(Record& record);
  bool next_packed(Record& record);
  State unpack_columns();
  // The payload of the record at an offset, if that is whole and its checksum is right.
  std::string_view payload_at(size_t offset, State& fault) const;

  FileBytes file_;
  std::string_view rest_;
  State state_ = State::open;
  bool packed_ = false;
  uint64_t ticks_ = 0;
  // A packed block keeps times apart from bodies.
  std::array<FileBytes, 2> columns_;
};

}  // namespace cudump::format_1
