#pragma once

#include "base/result.h"
#include "debug_info/debug_info.h"

namespace cudump {

// What this machine's disk has of a program or library that a trace names. Only the build that was recorded is used.
struct RecordedBinary {
  explicit RecordedBinary(const CodeObject& object);

  // Each may be null.
  std::unique_ptr<ElfFile> file, debug_file;
  std::unique_ptr<DebugInfo> info;
  std::string problem;  // why there is no file, such as "is missing or unreadable"
};

}  // namespace cudump
