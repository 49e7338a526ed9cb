// The lines whose tensors grow from one round of a loop to the next. docs/read.md has the rules.
#pragma once

#include "analysis/memory/lines.h"
#include "trace/read/run.h"

namespace cudump::memory {

struct Growth {
  struct OfLine {
    LineId line = 0;
    uint64_t rounds = 0;
    uint64_t bytes = 0;  // gained in those rounds
    int64_t tensors = 0;

    uint64_t bytes_per_round() const { return bytes / rounds; }
    double tensors_per_round() const { return static_cast<double>(tensors) / static_cast<double>(rounds); }
  };

  uint64_t rounds = 0;
  LineId marker = 0;          // makes a tensor once in each round
  Origin loop_line;           // the line of the loop's body under which most of the growth is made, if there is one
  std::vector<OfLine> lines;  // the fastest first

  // Null if it does not grow.
  const OfLine* of_line(LineId line) const;
  uint64_t bytes() const;
  uint64_t bytes_per_round() const;
  double tensors_per_round() const;
};

struct GrowthQuery {
  int device = 0;
  uint64_t until_ticks = UINT64_MAX;
  bool ends_in_refusal = false;  // Then the loop that was cut short counts too, however late it began.
};

// It reads the process's tensors twice, and none of its calls. Nothing if no line grows.
std::optional<Growth> find_growth(Run& run, const Process& process, Lines& lines, const GrowthQuery& query);

}  // namespace cudump::memory
