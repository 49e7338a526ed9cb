// Python stacks as a trace stores them, with their names and lines.
#pragma once

#include <unordered_map>

#include "trace/calls/call.h"

namespace cudump {

constexpr const char* python_tag = "py";
constexpr std::string_view python_code_definition = "python_code", python_stack_definition = "python_stack";
constexpr size_t most_python_frames = 256;

struct PythonCode {
  std::string file, name;
  bool is_installed = false;  // it belongs to Python or a package, and is not the user's own
};

struct PythonStack {
  struct Frame {
    const PythonCode* code;
    int line;
  };

  std::vector<Frame> frames;  // the innermost first
  bool cut = false;           // at most_python_frames
  bool is_of_autograd = false;
  const PythonStack* backward = nullptr;  // on autograd's threads: the stack that asked for the pass, if it is known
};

// Finds the stacks of calls. It reads a definition only once a call refers to it, and follows a trace that grows.
class PythonStackTable {
 public:
  // Null if the call has none.
  const PythonStack* of(const Call& call) { return of(*call.process, call.tag(python_tag)); }
  const PythonStack* of(const Process& process, uint64_t id);

 private:
  struct Known {
    std::unordered_map<uint64_t, PythonCode> codes;
    std::unordered_map<uint64_t, PythonStack> stacks;

    const PythonCode* code(const Process& process, uint64_t id);
    const PythonStack* stack(const Process& process, uint64_t id, bool is_caller);
  };

  std::unordered_map<const Process*, Known> processes_;
};

}  // namespace cudump
