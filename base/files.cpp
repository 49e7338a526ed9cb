#include "base/files.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

#include "base/text.h"

namespace cudump {
namespace {

auto cannot(std::string_view verb, const std::filesystem::path& path, const std::string& cause = error_text()) {
  return fail("cannot {} {}: {}", verb, printable(path.native()), cause);
}

Result<FileBytes> map_part(int file, uint64_t start, size_t size) {
  if (size == 0) return FileBytes{};
  const size_t lead = start % static_cast<size_t>(getpagesize()), length = lead + size;
  // Some file systems refuse shared mappings. A private one that is only read follows the file as well.
  void* const memory = mmap(nullptr, length, PROT_READ, MAP_PRIVATE, file, static_cast<off_t>(start - lead));
  if (memory == MAP_FAILED) return tl::unexpected(error_text());
  return FileBytes{{static_cast<const char*>(memory) + lead, size},
                   {memory, [length](void* first) { munmap(first, length); }}};
}

}  // namespace

Result<> TemporaryFile::append(std::string_view bytes) {
  if (!file_) {
    std::error_code error;
    std::string name = std::filesystem::temp_directory_path(error) / "cudump-XXXXXX";
    if (error) return fail("there is no folder for a temporary file; see TMPDIR: {}", error.message());
    file_.emplace(mkostemp(name.data(), O_CLOEXEC));
    if (*file_) unlink(name.c_str());
  }
  if (!*file_ || !write_all(file_->get(), bytes))
    return fail("cannot write a temporary file; see TMPDIR: {}", error_text());
  size_ += bytes.size();
  return {};
}

Result<FileBytes> TemporaryFile::map(uint64_t start, size_t size) const {
  return map_part(file_ ? file_->get() : -1, start, size);
}

Descriptor::~Descriptor() {
  const int saved = errno;
  if (number_ >= 0) close(number_);
  errno = saved;
}

FileBytes FileBytes::owning(std::string bytes) {
  auto owner = std::make_shared<const std::string>(std::move(bytes));
  return {*owner, owner};
}

Result<FileBytes> map_file(const std::filesystem::path& path, size_t most) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status{};
  if (!file || fstat(file.get(), &status) != 0) return cannot("read", path);
  if (!S_ISREG(status.st_mode)) return cannot("read", path, "not a regular file");
  auto mapped = map_part(file.get(), 0, std::min(static_cast<size_t>(status.st_size), most));
  return mapped ? mapped : cannot("map", path, mapped.error());
}

Result<FileBytes> read_part(const std::filesystem::path& path, uint64_t start, size_t size) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status{};
  if (!file || fstat(file.get(), &status) != 0) return cannot("read", path);
  const auto whole = static_cast<uint64_t>(status.st_size);
  start = std::min(start, whole);
  std::string bytes(std::min<uint64_t>(size, whole - start), '\0');
  const ssize_t count = pread(file.get(), bytes.data(), bytes.size(), static_cast<off_t>(start));
  if (count < 0) return cannot("read", path);
  bytes.resize(count);
  return FileBytes::owning(std::move(bytes));
}

Result<std::string> read_file(const std::filesystem::path& path, size_t limit) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return cannot("read", path);
  std::string bytes;
  std::array<char, 4096> block{};
  for (ssize_t count = 0; (count = read(file.get(), block.data(), block.size())) != 0;) {
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return cannot("read", path);
    bytes.append(block.data(), static_cast<size_t>(count));
    if (bytes.size() > limit) return cannot("read", path, fmt::format("it has more than {} bytes", limit));
  }
  return bytes;
}

bool write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) bytes.remove_prefix(static_cast<size_t>(count));
  }
  return true;
}

bool within_file_size_limit(size_t size) {
  rlimit limit{};
  if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || size <= limit.rlim_cur) return true;
  errno = EFBIG;
  return false;
}

Result<> write_file(const std::filesystem::path& path, std::string_view bytes, Existing existing) {
  if (!within_file_size_limit(bytes.size())) return cannot("write", path);
  std::string partial = (path.parent_path() / ".partial-XXXXXX").native();
  const int file = mkostemp(partial.data(), O_CLOEXEC);
  if (file < 0) return cannot("write", path);
  int error = write_all(file, bytes) ? 0 : errno;
  // A network file system sends the bytes, and reports a full disk, only now.
  if (close(file) != 0 && error == 0) error = errno;
  // Some file systems have no links.
  const bool is_linked =
      error == 0 && existing == Existing::keep && (link(partial.c_str(), path.c_str()) == 0 || errno == EEXIST);
  if (error == 0 && !is_linked) {
    if (rename(partial.c_str(), path.c_str()) == 0) return {};
    error = errno;
  }
  unlink(partial.c_str());
  return error == 0 ? Result<>() : cannot("write", path, error_text(error));
}

}  // namespace cudump
