// The files of a trace, for reading: a folder, or a ZIP file of one.
#pragma once

#include <vector>

#include "base/files.h"

namespace cudump {

// Names are relative to the trace. Any thread may call these.
class TraceFiles {
 public:
  // Fails unless the path holds a trace of a format that this build reads.
  static Result<std::unique_ptr<TraceFiles>> open(const std::filesystem::path& path);
  static const TraceFiles& none();
  virtual ~TraceFiles() = default;

  virtual Result<FileBytes> read(const std::filesystem::path& name) const = 0;
  virtual bool has(const std::filesystem::path& name) const = 0;
  // The names directly in a folder. "" is the top.
  virtual std::vector<std::string> list(const std::filesystem::path& folder) const = 0;
  // False if no process can be writing to it.
  virtual bool may_grow() const = 0;
};

}  // namespace cudump
