#include "trace/read/files/trace_files.h"

#include <unistd.h>

#include <algorithm>

#include "base/text.h"
#include "trace/format/folder.h"

namespace cudump {
namespace {

namespace fs = std::filesystem;

class FolderFiles final : public TraceFiles {
 public:
  explicit FolderFiles(fs::path root) : root_(std::move(root)) {}

  Result<FileBytes> read(const fs::path& name, size_t wanted) const override { return map_file(root_ / name, wanted); }
  // A file that may not be looked at is there, and reading it says why not.
  bool has(const fs::path& name) const override { return access((root_ / name).c_str(), F_OK) == 0 || errno == EACCES; }
  bool may_grow() const override { return true; }
  fs::path path_of(const fs::path& name) const override { return root_ / name; }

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

}  // namespace

const TraceFiles& TraceFiles::none() {
  static const FolderFiles nothing("/dev/null");
  return nothing;
}

Result<std::unique_ptr<TraceFiles>> TraceFiles::open(const fs::path& path) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) return std::make_unique<FolderFiles>(path);
  if (!fs::is_regular_file(path, ignored)) return nullptr;
  auto zip = open_zip(path);
  return !zip || *zip ? std::move(zip) : open_tar(path);
}

ArchiveFiles::ArchiveFiles(const fs::path& path) : name_(printable(path.native())) {}

tl::unexpected<std::string> ArchiveFiles::cannot_read(std::string_view cause) const {
  return fail("cannot read {}: {}", name_, cause);
}

Result<> ArchiveFiles::add(std::string name, Member member) {
  if (members_.size() == most_members) return cannot_read(fmt::format("it has more than {} files", most_members));
  std::ranges::replace(name, '\\', '/');  // from Windows
  members_[fs::path(name).lexically_normal().relative_path()] = member;
  return {};
}

Result<> ArchiveFiles::find_top() {
  std::vector<std::string> tops;
  for (const auto& [name, member] : members_)
    if (fs::path(name).filename() == marker_file) tops.push_back(name.substr(0, name.size() - marker_file.size()));
  if (tops.size() > 1) return cannot_read(fmt::format("it holds {} traces, so unpack it first", tops.size()));
  if (tops.empty()) return {};
  for (const auto& [name, member] : std::exchange(members_, {}))
    if (name.starts_with(tops[0])) members_[name.substr(tops[0].size())] = member;
  return {};
}

Result<FileBytes> ArchiveFiles::read(const fs::path& name, size_t wanted) const {
  const auto found = members_.find(name);
  Result<FileBytes> file = fail("there is no such file");
  if (found != members_.end() && std::min<uint64_t>(found->second.size, wanted) > largest_member)
    file = fail("it has more than {}", size_text(largest_member));
  else if (found != members_.end())
    file = unpack(found->second, wanted);
  return file ? file : fail("cannot read {} in {}: {}", printable(name.native()), name_, file.error());
}

std::vector<std::string> ArchiveFiles::list(const fs::path& folder) const {
  const std::string prefix = folder.empty() ? "" : folder.native() + '/';
  std::vector<std::string> names;
  for (auto at = members_.lower_bound(prefix); at != members_.end() && at->first.starts_with(prefix); ++at) {
    std::string name = at->first.substr(prefix.size(), at->first.find('/', prefix.size()) - prefix.size());
    if (!name.empty() && (names.empty() || names.back() != name)) names.push_back(std::move(name));
  }
  return names;
}

}  // namespace cudump
