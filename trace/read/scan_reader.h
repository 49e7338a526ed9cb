#pragma once

#include <map>

#include "trace/format/scan.h"
#include "trace/read/lanes.h"

namespace cudump {

// Finds the scans of a process's calls, which are asked for roughly in their order, and each once.
class ScanReader {
 public:
  ScanReader(Run& run, const Process& process) : run_(run), process_(process) {}

  // In the order that they were taken. None if the GPU never got so far.
  std::vector<Scan> take(const Call& call);

 private:
  bool read_one();

  Run& run_;
  const Process& process_;
  std::optional<RecordReader> records_;
  std::map<uint64_t, std::vector<Scan>> ahead_;  // by call
  uint64_t last_read_ = 0;
};

}  // namespace cudump
