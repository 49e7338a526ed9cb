#include "trace/write/buffer_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "base/undisturbed.h"
#include "trace/write/new_files.h"

namespace cudump {
namespace {

constexpr size_t largest_window = size_t{1} << 30, smallest_window = size_t{1} << 20, first_size = 4096;
// MADV_POPULATE_WRITE, from Linux 5.14.
constexpr int populate_for_writing = 23;

bool allocate(int file, uint64_t from, uint64_t size) {
  do errno = posix_fallocate(file, static_cast<off_t>(from), static_cast<off_t>(size - from));
  while (errno == EINTR);
  return errno == 0;
}

// Far from the numbers that the program is given.
int high_copy_of(int file) {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  return fcntl(file, F_DUPFD_CLOEXEC, static_cast<int>(std::min<rlim_t>(limit.rlim_cur, 1024) * 3 / 4));
}

}  // namespace

BufferFile::BufferFile(const std::filesystem::path& folder) : path_(folder / buffer_file) {}

void BufferFile::open_window(uint64_t size) { mprotect(header_, size, PROT_READ | PROT_WRITE); }

bool BufferFile::map(int file, int flags, int protection) {
  // Addresses cost nothing, unless the program has a limit on them.
  rlimit limit{};
  getrlimit(RLIMIT_AS, &limit);
  window_ = std::bit_floor(std::clamp<uint64_t>(limit.rlim_cur / 32, smallest_window, largest_window));
  for (; window_ >= smallest_window; window_ /= 2) {
    void* const memory = mmap(nullptr, window_, protection, flags | MAP_NORESERVE, file, 0);
    if (memory != MAP_FAILED) header_ = static_cast<BufferHeader*>(memory);
    if (header_ || errno != ENOMEM) break;
  }
  return header_ != nullptr;
}

Result<std::unique_ptr<BufferFile>> BufferFile::create(const std::filesystem::path& folder, const Settings& settings) {
  auto buffer = std::make_unique<BufferFile>(folder);
  // It gets its name only once it is valid.
  const std::filesystem::path partial = folder / ".partial-buffer";
  const Descriptor file(open(partial.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  const auto refuse = [&] {
    auto failure = fail("cannot record into {}: {}", printable(folder.parent_path().native()), error_text());
    unlink(partial.c_str());
    return failure;
  };
  struct stat status{};
  if (!file || !within_file_size_limit(first_size) || !allocate(file.get(), 0, first_size)) return refuse();
  fstat(file.get(), &status);
  buffer->inode_ = status.st_ino;
  // For writing, which is what some file systems refuse.
  buffer->is_copied_ = !buffer->map(file.get(), MAP_SHARED, PROT_READ | PROT_WRITE);
  if (buffer->is_copied_) buffer->descriptor_ = high_copy_of(file.get());
  if (buffer->is_copied_ && (buffer->descriptor_ < 0 || !buffer->map(-1, MAP_PRIVATE | MAP_ANONYMOUS, PROT_NONE)))
    return refuse();
  mprotect(buffer->header_, buffer->window_, PROT_NONE);
  buffer->open_window(first_size);

  BufferHeader& header = buffer->header();
  header.magic.set(buffer_magic);
  header.schema.set(settings.schema_hash);
  header.run.set(settings.run);
  header.boot.set(this_boot());
  header.max_size = settings.max_size;
  header.last = settings.last;
  header.end = sizeof header;
  header.reserved = first_size;
  // The mapping keeps the lock after the descriptor is closed. Unlike a pid, it means the same in every container.
  header.is_locked = !buffer->is_copied_ && flock(file.get(), LOCK_EX | LOCK_NB) == 0;
  header.is_copied = buffer->is_copied_;
  buffer->publish(&header, sizeof header);
  inherit_access(partial);
  if (rename(partial.c_str(), buffer->path_.c_str()) != 0) return refuse();
  return buffer;
}

Result<std::unique_ptr<BufferFile>> BufferFile::attach(const std::filesystem::path& folder) {
  auto buffer = std::make_unique<BufferFile>(folder);
  const Descriptor file(open(buffer->path_.c_str(), O_RDWR | O_CLOEXEC | O_NOFOLLOW));
  struct stat status{};
  // A private mapping does for a process that has ended, and one that has no shared mapping packs for itself.
  const auto map_as = [&](int flags) { return buffer->map(file.get(), flags, PROT_READ | PROT_WRITE); };
  if (!file || fstat(file.get(), &status) != 0 || !(map_as(MAP_SHARED) || map_as(MAP_PRIVATE)))
    return fail("cannot pack {}: {}", printable(buffer->path_), error_text());
  buffer->inode_ = status.st_ino;
  if (buffer->size_on_disk() < sizeof(BufferHeader) || buffer->header().magic.get() != buffer_magic)
    return fail("cannot pack {}: it is damaged", printable(buffer->path_));
  return buffer;
}

size_t BufferFile::size_on_disk() const {
  struct stat status{};
  const bool is_there = stat(path_.c_str(), &status) == 0 && status.st_ino == inode_;
  return is_there ? std::min(static_cast<size_t>(status.st_size), window_) : 0;
}

bool BufferFile::fault_in(uint64_t start, uint64_t size) {
  const uint64_t lead = start % static_cast<uint64_t>(getpagesize());
  return madvise(reinterpret_cast<char*>(header_) + start - lead, lead + size, populate_for_writing) == 0;
}

Result<> BufferFile::reserve(uint64_t from, uint64_t size) {
  if (!within_file_size_limit(size)) return tl::unexpected(error_text());
  if (is_copied_) return allocate(own_descriptor(), from, size) ? Result<>() : tl::unexpected(error_text());
  const Descriptor file(open(path_.c_str(), O_RDWR | O_CLOEXEC | O_NOFOLLOW));
  if (file && allocate(file.get(), from, size)) return {};
  const int cause = errno;
  if (cause != EMFILE && cause != ENFILE) return tl::unexpected(error_text(cause));
  // Neither of these needs a descriptor.
  if (truncate(path_.c_str(), static_cast<off_t>(size)) == 0 && fault_in(from, size - from)) return {};
  return tl::unexpected(error_text(cause));
}

Result<> BufferFile::grow(uint64_t size, DiskBudget& budget) {
  const uint64_t from = header_->reserved;
  if (size <= from) return {};
  if (!can_hold(size)) return fail("more than {} of calls wait to be packed", size_text(window_));
  CUDUMP_TRY(budget.claim(size - from));
  open_window(size);
  Result<> reserved = reserve(from, size);
  if (reserved)
    header_->reserved = size;
  else
    budget.add(-static_cast<int64_t>(size - from));
  return reserved;
}

// The program may have closed it, and have a file of its own under that number.
int BufferFile::own_descriptor() {
  struct stat status{};
  if (fstat(descriptor_, &status) == 0 && status.st_ino == inode_) return descriptor_;
  const Descriptor file(open(path_.c_str(), O_RDWR | O_CLOEXEC | O_NOFOLLOW));
  descriptor_ = high_copy_of(file.get());
  return descriptor_;
}

void BufferFile::copy_to_file(const void* start, size_t size) {
  const Undisturbed program;
  const off_t offset = static_cast<const char*>(start) - reinterpret_cast<const char*>(header_);
  // A failure loses something only if the process is killed, too: it packs from its memory.
  [[maybe_unused]] const ssize_t written = pwrite(own_descriptor(), start, size, offset);
}

void BufferFile::let_go() {
  if (header_) munmap(header_, window_);
  header_ = nullptr;
  if (descriptor_ >= 0) close(own_descriptor());
  descriptor_ = -1;
}

}  // namespace cudump
