#include "trace/read/trace_files.h"

#include <unistd.h>

#include "base/text.h"
#include "trace/format/folder.h"
#include "trace/format/record.h"
#include "trace/read/archive.h"

namespace cudump {
namespace {

namespace fs = std::filesystem;

class FolderFiles final : public TraceFiles {
 public:
  explicit FolderFiles(fs::path root) : root_(std::move(root)) {}

  Result<FileBytes> read(const fs::path& name) const override { return map_file(root_ / name); }
  // A file that may not be looked at is there, and reading it says why not.
  bool has(const fs::path& name) const override { return access((root_ / name).c_str(), F_OK) == 0 || errno == EACCES; }
  bool may_grow() const override { return true; }

  std::vector<std::string> list(const fs::path& folder) const override {
    std::vector<std::string> names;
    std::error_code error;
    for (fs::directory_iterator entry(root_ / folder, error); !error && entry != fs::directory_iterator();
         entry.increment(error))
      names.push_back(entry->path().filename());
    return names;
  }

 private:
  fs::path root_;
};

Result<> check_marker(const TraceFiles& files, const std::string& name) {
  if (!files.has(marker_file)) return fail("{} is not a trace: it has no {} file", name, marker_file);
  const auto marker = files.read(marker_file);
  if (!marker) return tl::unexpected(marker.error());
  if (!marker->bytes.starts_with(marker_prefix)) return fail("{} is not a trace: its {} is damaged", name, marker_file);
  std::string_view version = marker->bytes.substr(marker_prefix.size(), 16);
  version = version.substr(0, version.find_first_of("\r\n"));
  if (version != std::to_string(format_version))
    return fail("{} has trace format {}, and this cudump reads {}", name, printable(version), format_version);
  return {};
}

}  // namespace

const TraceFiles& TraceFiles::none() {
  static const FolderFiles nothing("/dev/null");
  return nothing;
}

Result<std::unique_ptr<TraceFiles>> TraceFiles::open(const fs::path& path) {
  const std::string name = printable(path.native());
  std::error_code error;
  const bool is_folder = fs::is_directory(fs::status(path, error));
  if (error) return fail("cannot open {}: {}", name, error.message());
  if (!is_folder && !is_archive(path))
    return fail("{} is not a trace: a trace is a folder, or a file made by cudump pack", name);
  auto files =
      is_folder ? Result<std::unique_ptr<TraceFiles>>(std::make_unique<FolderFiles>(path)) : open_archive(path);
  if (files) CUDUMP_TRY(check_marker(**files, name));
  return files;
}

}  // namespace cudump
