#include "trace/write/new_files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "trace/format/record.h"

namespace cudump {
namespace {

namespace fs = std::filesystem;

std::string marker() { return fmt::format("{}{}\n", marker_prefix, format_version); }

auto unusable(const fs::path& folder, std::string_view cause) {
  return fail("cannot record into {}: {}", printable(folder.native()), cause);
}

bool is_open_to_all(const fs::path& folder) {
  struct stat status{};
  return stat(folder.c_str(), &status) == 0 && (status.st_mode & S_IWOTH) != 0;
}

Result<> store_blob_file(const fs::path& path, std::string_view bytes) {
  if (mkdir(path.parent_path().c_str(), 0700) == 0) inherit_access(path.parent_path());
  CUDUMP_TRY(write_file(path, bytes, Existing::keep));
  inherit_access(path);
  return {};
}

Result<> prepare(const fs::path& folder, bool may_join) {
  if (mkdir(folder.c_str(), 0700) != 0 && errno != EEXIST) return unusable(folder, error_text());
  std::error_code error;
  bool empty = true;
  for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator(); entry.increment(error))
    // Another process that starts the same trace leaves a partial marker for a moment.
    empty = empty && entry->path().filename().native().starts_with(".partial-");
  if (error) return unusable(folder, error.message());
  if (!empty) {
    const auto found = read_file(folder / marker_file, 64);
    if (may_join && found && *found == marker()) return {};
    if (may_join && found && found->starts_with(marker_prefix))
      return unusable(folder, "it holds a trace of another format");
    return unusable(folder, "the folder is not empty");
  }
  if (auto written = write_file(folder / marker_file, marker(), Existing::keep); !written) return written;
  if (!is_open_to_all(folder)) chmod(folder.c_str(), 0700);
  inherit_access(folder / marker_file);
  return {};
}

}  // namespace

void inherit_access(const fs::path& path) {
  struct stat status{};
  if (is_open_to_all(path.parent_path()) && lstat(path.c_str(), &status) == 0)
    fchmodat(AT_FDCWD, path.c_str(), S_ISDIR(status.st_mode) ? 0777 : 0666, AT_SYMLINK_NOFOLLOW);
}

Result<> create_trace_folder(const fs::path& folder) { return prepare(folder, false); }

Result<> join_trace_folder(const fs::path& folder) { return prepare(folder, true); }

Result<fs::path> create_process_folder(const fs::path& trace, std::string_view host, int pid,
                                       std::optional<uint32_t> rank) {
  const std::string suffix = rank ? fmt::format("{}{}", rank_infix, *rank) : "";
  // A pid comes again after exec, and in other containers.
  for (int repeat = 0;; ++repeat) {
    fs::path folder = trace / fmt::format("{}{}-{}-{}{}", process_prefix, file_label(host), pid, repeat, suffix);
    if (mkdir(folder.c_str(), 0700) == 0) {
      inherit_access(folder);
      return folder;
    }
    if (errno != EEXIST) return unusable(trace, error_text());
  }
}

Result<> store_blob(const fs::path& trace, std::string_view hash, std::string_view bytes) {
  if (access(blob_path(trace, hash).c_str(), F_OK) == 0) return {};
  return store_blob_file(blob_path(trace, hash), bytes);
}

bool has_blob(const fs::path& trace, std::string_view hash) {
  return access(compressed_blob_path(trace, hash).c_str(), F_OK) == 0 ||
         access(blob_path(trace, hash).c_str(), F_OK) == 0;
}

Result<> store_compressed_blob(const fs::path& trace, std::string_view hash, std::string_view frame) {
  return store_blob_file(compressed_blob_path(trace, hash), frame);
}

}  // namespace cudump
