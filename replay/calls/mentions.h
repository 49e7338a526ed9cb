#pragma once

#include "replay/calls/arguments.h"
#include "replay/calls/handles.h"

namespace cudump::replay {

// All that a call names, found by reading its arguments with no driver.
struct Mentions {
  std::vector<HandleKey> used, given_out;
  std::vector<uint64_t> addresses;
  std::vector<std::string> parameters;
  std::vector<std::string> images;  // their hashes
  std::string problem;              // as Arguments has it

  static Mentions of(const Call& call, const Callee& callee);
};

}  // namespace cudump::replay
