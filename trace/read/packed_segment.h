#pragma once

#include <string>

#include "base/result.h"
#include "trace/format/record.h"

namespace cudump {

// A packed segment is a row of blocks. A block keeps times apart from bodies: times are noise, and bodies repeat.
class SegmentPacker {
 public:
  void add(const Record& record);
  std::string finish();

 private:
  void flush();

  std::string packed_{packed_magic};
  std::string times_, bodies_;
  uint64_t last_ticks_ = 0;
};

class PackedBlock {
 public:
  // Takes the next block off `rest`. False if it is not all there.
  Result<bool> unpack(std::string_view& rest);
  bool empty() const { return times_at_ == times_.size(); }
  // Its time is the ticks since the record before.
  Result<Record> take();

 private:
  std::string times_, bodies_;
  size_t times_at_ = 0, bodies_at_ = 0;
};

}  // namespace cudump
