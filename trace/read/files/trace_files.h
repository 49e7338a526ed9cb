// The files of a trace or a bug report, for reading: a folder, a ZIP file or a tar file.
#pragma once

#include <map>
#include <vector>

#include "base/files.h"

namespace cudump {

// Names are relative to the top, which is the trace's own folder if an archive holds one. Any thread may call these.
class TraceFiles {
 public:
  // Nothing for a plain file or a pipe.
  static Result<std::unique_ptr<TraceFiles>> open(const std::filesystem::path& path);
  static const TraceFiles& none();
  virtual ~TraceFiles() = default;

  // It may stop after `wanted` bytes.
  virtual Result<FileBytes> read(const std::filesystem::path& name, size_t wanted = SIZE_MAX) const = 0;
  virtual bool has(const std::filesystem::path& name) const = 0;
  // The names directly in a folder. "" is the top.
  virtual std::vector<std::string> list(const std::filesystem::path& folder) const = 0;
  // False if no process can be writing to it.
  virtual bool may_grow() const = 0;
  // Only if one can.
  virtual std::filesystem::path path_of(const std::filesystem::path& /*name*/) const { return {}; }
};

// What archives of all kinds share.
class ArchiveFiles : public TraceFiles {
 public:
  static constexpr size_t most_members = 4'000'000;
  static constexpr uint64_t largest_member = uint64_t{16} << 30;

  Result<FileBytes> read(const std::filesystem::path& name, size_t wanted) const final;
  bool has(const std::filesystem::path& name) const final { return members_.contains(name); }
  std::vector<std::string> list(const std::filesystem::path& folder) const final;
  bool may_grow() const final { return false; }

 protected:
  struct Member {
    uint64_t place, number, size;  // the first two mean what the kind of archive wants
  };

  explicit ArchiveFiles(const std::filesystem::path& path);
  Result<> add(std::string name, Member member);
  // Once all are added.
  Result<> find_top();
  tl::unexpected<std::string> cannot_read(std::string_view cause) const;
  virtual Result<FileBytes> unpack(const Member& member, size_t wanted) const = 0;

 private:
  std::string name_;
  std::map<std::string, Member> members_;
};

// Both give nothing for a file of another kind.
Result<std::unique_ptr<TraceFiles>> open_zip(const std::filesystem::path& path);
Result<std::unique_ptr<TraceFiles>> open_tar(const std::filesystem::path& path);

}  // namespace cudump
