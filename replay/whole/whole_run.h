// `cudump replay --all`.
#pragma once

#include "replay/whole/survey.h"
#include "trace/data/capture.h"

namespace cudump::replay {

struct WholeRunOptions {
  std::string driver;
  bool relocates = false;
  std::optional<std::vector<std::string>> counters;
  std::vector<LaunchChoice> counted_launches;  // with none, the first of each kernel
};

struct WholeRunReport {
  std::string text;
  bool differs = false;
};

Result<WholeRunReport> replay_whole_run(Run& run, const Script& script, const Survey& survey,
                                        const WholeRunOptions& options);

}  // namespace cudump::replay
