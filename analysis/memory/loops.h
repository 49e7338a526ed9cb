// Finds a program's steps from the rhythm in which its Python stacks make tensors. Time is counted in births.
#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>

namespace cudump::memory {

// Fewer rounds do not tell growth from warming up.
constexpr uint64_t fewest_rounds = 6;

struct Loop {
  uint32_t marker = 0;  // a stack that makes one tensor in each round
  uint64_t first_birth = 0;
  uint64_t shortest_growth = 0;  // Growth must go on for more births than this.
};

class LoopFinder {
 public:
  void note_birth(uint32_t python_stack);
  // It takes time, but is no sign of a round.
  void pass_birth() { ++births_; }

  // The one that takes up most of the run, if there is one.
  std::optional<Loop> main_loop() const;
  // The longest that is still going on, however late it began.
  std::optional<Loop> loop_in_progress() const;

 private:
  // Rounds of a like length.
  struct Stretch {
    uint64_t first_birth = 0, rounds = 0, length = 0;
  };
  struct Rhythm {
    uint64_t last_birth = 0, last_gap = 0;
    Stretch in_all, unbroken;
  };

  std::unordered_map<uint32_t, Rhythm> rhythms_;  // by stack
  uint64_t births_ = 0;
};

}  // namespace cudump::memory
