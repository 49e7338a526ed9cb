// The lines of a process's code by which its memory is summed.
#pragma once

#include <map>

#include "formatters/render/stack_text.h"

namespace cudump::memory {

// Counts from 0, in the order that the lines are met.
using LineId = uint32_t;

struct Line {
  Origin origin;
  std::string place;  // printable: "at train.py:30 in step", or with no origin "by cuMemAlloc_v2"
};

class Lines {
 public:
  Lines(const Process& process, StackFormat& stacks) : process_(process), stacks_(stacks) {}

  LineId of_tensor(uint32_t python_stack);
  LineId of_allocation(const Call& call, const Function& maker);
  const Line& operator[](LineId id) const { return lines_[id]; }

 private:
  LineId id_of(const Origin& origin, std::string_view otherwise);

  const Process& process_;
  StackFormat& stacks_;
  std::vector<Line> lines_;
  std::map<std::string, LineId> by_text_;
  std::unordered_map<uint32_t, LineId> by_python_stack_;
};

}  // namespace cudump::memory
