// A trace as one ZIP file.
#pragma once

#include "trace/read/trace_files.h"

namespace cudump {

// By its first bytes. A pipe is never one, and is not read.
bool is_archive(const std::filesystem::path& path);
// The trace may lie in a folder of the archive.
Result<std::unique_ptr<TraceFiles>> open_archive(const std::filesystem::path& path);

// Writes a new file, which is removed again unless finish() succeeds.
class ArchiveWriter {
 public:
  static Result<std::unique_ptr<ArchiveWriter>> create(const std::filesystem::path& path);
  explicit ArchiveWriter(std::filesystem::path path) : path_(std::move(path)) {}
  ArchiveWriter(const ArchiveWriter&) = delete;
  ArchiveWriter& operator=(const ArchiveWriter&) = delete;
  ~ArchiveWriter();

  Result<> add(const std::filesystem::path& name, std::string_view bytes, bool compress);
  Result<> finish();

 private:
  tl::unexpected<std::string> trouble() const;

  std::filesystem::path path_;
  void* zip_ = nullptr;
  bool is_finished_ = false;
};

}  // namespace cudump
