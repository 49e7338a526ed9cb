// Gives the calling thread's Python stack a number. Names and lines are read only when a stack is new.
#pragma once

#include <memory>
#include <vector>

#include "dump/python/interpreter.h"

namespace cudump::python {

struct KnownStack;

// What a lane has seen, so that a stack that comes again takes no lock.
class StackFinder {
 public:
  // These give 0 if there is none. The first is for every call, and so heeds --no-python.
  uint32_t find() noexcept { return is_on_ && interpreter.load(std::memory_order_relaxed) ? find_in_interpreter() : 0; }
  uint32_t find_in_interpreter() noexcept;
  void start_thread();
  void end_thread();

 private:
  struct Entry {
    uint64_t hash = 0;
    // These are in the stack too, which most calls then need not fetch.
    uint32_t id = 0;
    bool starts_backward = false, needs_look = true;
    std::shared_ptr<const KnownStack> stack;
  };

  uint64_t hash_of_frames(const Layout& layout, const char* top, uint64_t seed);
  const Entry* learn(const Interpreter& python, const char* top, uint32_t caller) noexcept;

  std::vector<Entry> entries_;
  std::vector<const char*> frames_;  // of the last stack, which the next mostly shares
  bool is_on_ = false, is_autograd_ = false;
  uint32_t waits_at_ = 0;  // the stack with which the thread was last seen asking for a backward pass
};

}  // namespace cudump::python
