#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "base/result.h"

namespace cudump {

// Bytes, with whatever keeps them alive.
struct FileBytes {
  std::string_view bytes;
  std::shared_ptr<const void> owner;
  bool is_damaged = false;  // as an archive's checksum tells

  static FileBytes owning(std::string bytes);
};

// Maps a regular file, or its first bytes. What another process stores into it later is seen.
Result<FileBytes> map_file(const std::filesystem::path& path, size_t most = SIZE_MAX);
// A copy of a part of a regular file, which is shorter if the file ends in it.
Result<FileBytes> read_part(const std::filesystem::path& path, uint64_t start, size_t size);

// Reads a file that may be a pipe or in /proc, and refuses one of more than `limit` bytes.
Result<std::string> read_file(const std::filesystem::path& path, size_t limit);
// Keep a file that other hosts may have open: on NFS, replacing it would take it from under them.
enum class Existing : uint8_t { replace, keep };
// The file appears whole or not at all.
Result<> write_file(const std::filesystem::path& path, std::string_view bytes, Existing existing = Existing::replace);
// False, with errno set, if not all was written.
bool write_all(int descriptor, std::string_view bytes);
// Sets errno and returns false if a file of this size would earn the process a SIGXFSZ.
bool within_file_size_limit(size_t size);

class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor();
  int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_;
};

// A file with no name, for what is too large for memory.
class TemporaryFile {
 public:
  Result<> append(std::string_view bytes);
  uint64_t size() const { return size_; }
  // The bytes outlive this object.
  Result<FileBytes> map(uint64_t start, size_t size) const;

 private:
  std::optional<Descriptor> file_;
  uint64_t size_ = 0;
};

}  // namespace cudump
