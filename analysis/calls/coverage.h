#pragma once

#include "trace/read/run.h"

namespace cudump::model {

// From here on calls of a process are missing, so a model of it would be wrong.
struct Loss {
  const Process* process;
  std::string reason;
};

class Coverage {
 public:
  explicit Coverage(const Run& run);

  // Ask before taking each call, and at the end: the reader finds a gap before it gives a call from beyond it.
  std::vector<Loss> new_losses();
  bool has_news() const { return gaps_seen_ < run_.gaps().size(); }

 private:
  const Run& run_;
  std::vector<Loss> losses_;
  size_t gaps_seen_ = 0;
};

}  // namespace cudump::model
