// One replay in a child process: a fault ends a process's use of the GPU, and a process has one driver.
#pragma once

#include "replay/whole/replayer.h"

namespace cudump::replay {

struct Trial {
  // Memory to save at one call, where the replay then ends.
  struct Saving {
    uint64_t seq;
    bool is_after;
    std::vector<uint64_t> pointers = {};  // all that these lead to
    Span span = {};                       // or else just this
  };

  std::string driver;
  bool relocates = false;
  bool waits = false;    // for each piece of work, so that a fault is found where it is
  bool digests = false;  // of the memory that each reaches
  std::optional<Saving> saving = {};
};

struct TrialResult {
  struct Digest {
    uint64_t seq, hash;
    bool operator==(const Digest&) const = default;
  };

  Ending ending;
  std::vector<Digest> digests;
  std::vector<Piece> saved;  // with blobs in the scratch folder
};

// The script must read no file but those of `scratch`, which is laid out as a trace. Returned data is not compared.
// The child is killed once `go_on` fails, and that error is the result.
Result<TrialResult> run_trial(const Script& script, const Survey& survey, const Trial& trial,
                              const std::filesystem::path& scratch, const std::function<Result<>()>& go_on);

}  // namespace cudump::replay
