#pragma once

#include "base/files.h"
#include "trace/read/packed_segment.h"

namespace cudump {

// The records of one segment file, raw or packed.
class SegmentReader {
 public:
  enum class State {
    open,     // nothing is wrong, and a running process may write more
    ended,    // by a record that says so
    cut,      // the file stops short
    damaged,  // a checksum or the framing is wrong
  };

  explicit SegmentReader(FileBytes file);

  // The record lives until the next call. Without one, state() says why.
  bool next(Record& record);
  State state() const { return state_; }
  bool packed() const { return packed_; }
  size_t offset() const { return file_.bytes.size() - rest_.size(); }
  // Of an open segment: true if whole records lie behind the place where reading stopped.
  bool has_hole() const;

 private:
  bool next_raw(Record& record);
  bool next_packed(Record& record);
  // The payload of the record at an offset, if that is whole and its checksum is right.
  std::string_view payload_at(size_t offset, State& fault) const;

  FileBytes file_;
  std::string_view rest_;
  State state_ = State::open;
  bool packed_ = false;
  uint64_t ticks_ = 0;
  PackedBlock block_;
};

}  // namespace cudump
