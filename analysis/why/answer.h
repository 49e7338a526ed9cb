// What `cudump why` says: the cause first, then the evidence, then the next step. All its text is printable.
#pragma once

#include "analysis/check/report.h"

namespace cudump::why {

struct Answer {
  // A launch that stands for those of its kernel.
  struct Suspect {
    check::Suspect launch;
    size_t launches;
  };
  // Device memory that one line allocated.
  struct Holder {
    std::string place;
    uint64_t bytes = 0, blocks = 0;
  };

  std::string cause;  // empty if nothing went wrong
  std::string summary;
  const Process* process = nullptr;
  uint64_t seq = 0;                     // of the call that the summary speaks of
  std::vector<std::string> details;     // These come before the suspects,
  std::vector<Suspect> suspects;        // the likeliest first
  std::vector<Holder> holders;          // the largest first
  std::vector<std::string> afterwards;  // and these behind them.
  std::string next;
  std::vector<std::string> tensor_rows;  // Text has these in place of the holders.
  std::string tensors_json;
  std::optional<SourcePlace> in_kernel;  // from a core dump

  std::map<uint64_t, check::ShownCall> shown;
};

// It has at most 25 lines.
std::string answer_text(const Answer& answer);
std::string answer_json(const Answer& answer);

}  // namespace cudump::why
