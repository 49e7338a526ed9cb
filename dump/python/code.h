// Names and lines, from the interpreter's frames and code objects. Each read is checked.
#pragma once

#include <optional>
#include <string>

#include "dump/python/interpreter.h"

namespace cudump::python {

struct Code {
  std::string file, name;
};

// Null for a frame that the interpreter has put in for itself.
const char* code_of_frame(const Interpreter& python, const char* frame);
// Nothing if it is not laid out as expected.
std::optional<Code> read_code(const Layout& layout, const char* code);
// 0 if the frame is at no line.
int line_of_frame(const Layout& layout, const char* frame, const char* code);

// Tells a code object from another that is made at its address later. Its reads are not checked.
uint64_t fingerprint_of_code(const Layout& layout, const char* code);

}  // namespace cudump::python
