// The layouts of kernel parameters that a run has with no formatter file: those stored in its trace, or else those of
// the debug information that is at hand.
#pragma once

#include <set>

#include "debug_info/layout_finder.h"
#include "trace/read/epilogue.h"

namespace cudump {

// A kernel's signature, and the index of a parameter.
using ParameterName = std::pair<std::string, size_t>;
using ParameterNames = std::set<ParameterName>;

class RunLayouts {
 public:
  explicit RunLayouts(LayoutFinder::LoadImage load_image) : finder_(std::move(load_image)) {}

  // Empty if there are none.
  KernelLayouts of(const Process& process, uint64_t kernel);
  bool has_any(const Process& process);
  // Defines those that the trace does not have yet.
  void add_to(Epilogue& epilogue, const Process& process);
  // These are to stay as they were recorded.
  void withhold(ParameterNames parameters) { withheld_ = std::move(parameters); }
  void report(const std::string& problem) { problems_.insert(problem); }
  const std::set<std::string>& problems() const { return problems_; }

 private:
  struct Known {
    std::unordered_map<uint64_t, KernelLayouts> stored, found;
  };

  Known& known_of(const Process& process);
  // Null if there is no debug information to look in.
  const KernelLayouts* look_up(const Process& process, uint64_t kernel);

  LayoutFinder finder_;
  StackTable objects_;
  std::unordered_map<const Process*, Known> known_;
  ParameterNames withheld_;
  std::set<std::string> problems_;
};

}  // namespace cudump
