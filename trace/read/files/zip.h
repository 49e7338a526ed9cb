// Writes a trace as one ZIP file.
#pragma once

#include "trace/read/files/trace_files.h"

namespace cudump {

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
