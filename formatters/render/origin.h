// Where a call was made, in the user's own code if its stack has any.
#pragma once

#include <functional>

#include "base/json.h"
#include "trace/calls/python_stack.h"
#include "trace/calls/stack.h"

namespace cudump {

// The places of a frame: those that were inlined first, then the function that holds them.
using ResolveFrame = std::function<std::span<const SourcePlace>(const Frame&)>;

struct Origin {
  std::vector<SourcePlace> places;  // the innermost first, and at most two
  bool is_of_autograd = false;
  bool is_backward_call = false;  // The places are those that asked for the pass.

  static Origin of(const PythonStack& stack);
  // A launch passes through a stub with the name of its `kernel`.
  static Origin of(const Stack& stack, const ResolveFrame& resolve, std::string_view kernel);

  explicit operator bool() const { return !places.empty() || is_of_autograd; }
  // These are printable, and empty for no origin. "at train.py:30 in step, from train.py:52 in <module>"
  std::string text() const;
  // "train.py:30"
  std::string brief() const;
  // "/home/me/train.py:30 in step"
  std::string whole_line() const;
};

// The innermost place.
void write_json(JsonWriter& json, const Origin& origin);

}  // namespace cudump
