#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "trace/calls/process.h"
#include "trace/format/folder.h"
#include "trace/read/run.h"
#include "trace/read/segment_reader.h"

namespace cudump {

// The segment numbers of each lane of a process.
std::map<uint32_t, std::set<uint32_t>> list_lanes(const Process& process);

// The records of one lane, across its segments. After a fault it goes on with the next segment.
class LaneReader {
 public:
  LaneReader(const Process& process, uint32_t lane) : process_(&process), lane_(lane) {}

  // False at the end. A running process may have written more by the next call.
  bool next(Record& record);
  // Later segments are not read, so that reading ends though the process writes on.
  void stop_after(uint32_t number) { last_number_ = number; }
  // Call when no more will be read: looks at what lies behind the last record.
  void finish();
  void report_damage(std::string_view what);
  // True once after records were lost, so that calls are not joined across the gap.
  bool take_discontinuity() { return std::exchange(discontinuity_, false); }
  bool has_gaps() const { return !gaps_.empty(); }
  std::vector<Gap> take_gaps() { return std::exchange(gaps_, {}); }

 private:
  Result<FileBytes> read_next_segment() const;
  bool open_next_segment();
  void report(Gap::Cause cause, std::string_view what);

  const Process* process_;
  uint32_t lane_;
  uint32_t next_number_ = 0, last_number_ = UINT32_MAX;
  bool next_promised_ = false;
  bool discontinuity_ = false;
  std::optional<SegmentReader> segment_;
  std::vector<Gap> gaps_;
};

}  // namespace cudump
