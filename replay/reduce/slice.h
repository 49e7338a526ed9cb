// Choosing steps, and making a script of them.
#pragma once

#include "replay/reduce/steps.h"

namespace cudump::replay {

// Steps that are kept for their own sake. Those that they need follow from that.
struct Choice {
  std::vector<size_t> fixed, removable;
};

// What bears on the culprit and on the `extra` steps, by the flow of handles and data. Without `with_work`, the extra
// steps are to stand for the earlier work.
Choice slice_of(const Steps& steps, const std::vector<size_t>& extra, bool with_work);
Choice all_of(const Steps& steps);
// The culprit's, and those of the variables that the trace names, if their modules are needed.
std::vector<uint64_t> pointers_to_save(const Steps& steps);

// What follows the culprit in a script.
struct Finale {
  bool waits = false;  // for the context, before the culprit too
  uint64_t fault = 0;  // that the last wait is to find
  std::optional<Piece> expected;
};

struct Draft {
  Script script;
  uint64_t culprit_seq = 0, calls = 0;
};

Draft draft_of(const Script& whole, const Steps& steps, const Choice& choice, const Finale& finale);
// The same calls, held in memory.
Script script_in_memory(Script script, std::vector<KeptCall> calls);

}  // namespace cudump::replay
