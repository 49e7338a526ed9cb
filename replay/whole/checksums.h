#pragma once

#include "replay/memory/hasher.h"
#include "replay/whole/replayer.h"
#include "trace/read/scan_reader.h"

namespace cudump::replay {

// Repeats the scans of `run --checksums`, and ends the replay at the first call that turns equal memory into other
// memory than it did.
class ChecksumCheck final : public Onlooker {
 public:
  ChecksumCheck(Run& run, const Process& process) : reader_(run, process) {}

  Result<> before(Replayer& replayer, const Work& work) override;
  Result<> after(Replayer& replayer, const Work& work) override;

  uint64_t compared() const { return compared_; }
  // Scans that differ, but prove nothing: the memory held other stale bytes before, or another stream may have been
  // at work in it.
  uint64_t unsure() const { return unsure_; }
  // The first call that may be to blame for one, if it is of the second kind.
  const std::string& first_unsure() const { return first_unsure_; }

 private:
  struct State {
    bool is_equal = false;
    std::optional<CUstream> stream;
    bool has_several_streams = false;
  };

  // Hashes them, and says of each whether it is as recorded.
  Result<std::vector<bool>> agree(Replayer& replayer, const Work& work, const std::vector<Scan>& scans);

  ScanReader reader_;
  Hasher hasher_;
  std::vector<Scan> scans_;  // that follow the call in hand
  std::unordered_map<uint64_t, State> states_;
  uint64_t compared_ = 0, unsure_ = 0;
  std::string first_unsure_;
};

}  // namespace cudump::replay
