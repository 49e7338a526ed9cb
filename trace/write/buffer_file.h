#pragma once

#include <memory>

#include "trace/format/buffer.h"
#include "trace/write/disk_budget.h"

namespace cudump {

// A process's buffer, mapped with room to grow. It holds no descriptor that the program could close or count, except
// where shared mappings are refused.
class BufferFile {
 public:
  struct Settings {
    std::string schema_hash, run;
    uint64_t max_size = 0, last = 0;
  };

  // In the folder of this process.
  static Result<std::unique_ptr<BufferFile>> create(const std::filesystem::path& folder, const Settings& settings);
  // Another process's, to pack it.
  static Result<std::unique_ptr<BufferFile>> attach(const std::filesystem::path& folder);
  explicit BufferFile(const std::filesystem::path& folder);
  BufferFile(const BufferFile&) = delete;
  BufferFile& operator=(const BufferFile&) = delete;
  ~BufferFile() { let_go(); }

  BufferHeader& header() const { return *header_; }
  const std::string& path() const { return path_; }
  // How much of it can be touched: 0 if someone has deleted or emptied the file.
  size_t size_on_disk() const;

  // Makes the file this long, with the disk reserved: a store into a page that has no room there would be a SIGBUS.
  Result<> grow(uint64_t size, DiskBudget& budget);
  // The rest is closed, or a leak checker would try each of its pages.
  void open_window(uint64_t size);
  // All at once, which is cheaper than page by page. False if the kernel is too old, or the disk is full.
  bool fault_in(uint64_t start, uint64_t size);
  bool can_hold(uint64_t size) const { return size <= window_; }

  // After each store that a reader is to see.
  void publish(const void* start, size_t size) {
    if (is_copied_) [[unlikely]]
      copy_to_file(start, size);
  }
  bool is_copied() const { return is_copied_; }
  // Also for the child of a fork, which would keep its parent's lock.
  void let_go();

 private:
  bool map(int file, int flags, int protection);
  Result<> reserve(uint64_t from, uint64_t size);
  int own_descriptor();
  void copy_to_file(const void* start, size_t size);

  std::string path_;
  BufferHeader* header_ = nullptr;
  size_t window_ = 0;
  bool is_copied_ = false;
  std::atomic<int> descriptor_ = -1;  // if it is copied
  uint64_t inode_ = 0;
};

}  // namespace cudump
