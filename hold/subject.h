// A process to hold or to resume, and what is written down about it in between.
#pragma once

#include <filesystem>

#include "trace/calls/aftermath.h"

namespace cudump::hold {

using Tell = std::function<void(const std::string& notice)>;

struct Subject {
  int pid = 0;
  std::filesystem::path folder = {};  // of its part of a trace, if it is being traced
  std::optional<Pause> pause = {};    // that the trace has, and that still lasts

  // A pid, or a trace for those of its processes that run on this machine.
  static Result<std::vector<Subject>> named(const std::string& name, const Tell& tell);

  Result<> mark_pause();
  Result<> mark_end_of_pause();
  // The bytes that it has given back on each GPU. The driver does not tell what a restore will need.
  Result<> keep_sizes(const std::vector<uint64_t>& sizes) const;
  std::vector<uint64_t> kept_sizes() const;
  void forget_sizes() const;
};

}  // namespace cudump::hold
