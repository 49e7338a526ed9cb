#pragma once

#include "trace/read/scan_reader.h"

namespace cudump::diff {

struct DataSums {
  uint64_t data = 0, trimmed = 0;  // Data is equal if either is.
  uint64_t inputs = 0, size = 0;
  bool is_scanned = false;
};

// Makes a call's checksums of the scans of its tensors. Equal runs agree on them, whatever stale bytes lie in a
// tensor's block: see docs/replay.md.
class ScannedData {
 public:
  ScannedData(Run& run, const Process& process) : scans_(run, process) {}

  // For each call, in order. All are 0 if it has no scans.
  DataSums sums_of(const Call& call);

 private:
  struct Known {
    uint64_t hash = 0;      // of its whole block
    uint64_t contents = 0;  // the same without the stale bytes that it began with
  };

  void add(const Scan& scan, DataSums& sums);

  ScanReader scans_;
  std::unordered_map<uint64_t, Known> tensors_;  // by address
};

}  // namespace cudump::diff
