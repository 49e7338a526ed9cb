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
    std::shared_ptr<const KnownStack> stack;
  };

  const KnownStack* learn(const Interpreter& python, const char* top, uint32_t caller) noexcept;

  std::vector<Entry> entries_;
  // Of the last stack. The next is mostly the same, and fetching it ahead hides the wait for each link.
  std::vector<const char*> frames_;
  size_t depth_ = 0;
  bool is_on_ = false, is_autograd_ = false;
  uint32_t waits_at_ = 0;  // the stack with which the thread was last seen asking for a backward pass
};

}  // namespace cudump::python
