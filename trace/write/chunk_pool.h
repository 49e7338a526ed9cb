#pragma once

#include <atomic>

#include "trace/write/packer.h"

namespace cudump {

// Hands the chunks of this process's buffer to its lanes, again and again. If `cudump run` does not keep up with the
// packing, or is not there, the thread that needs a chunk packs one. For any thread.
class ChunkPool {
 public:
  static constexpr size_t smallest_chunk = 1024;

  static Result<std::unique_ptr<ChunkPool>> create(const std::filesystem::path& folder,
                                                   const BufferFile::Settings& settings, DiskBudget& budget);
  ChunkPool(const std::filesystem::path& folder, std::unique_ptr<BufferFile> file, DiskBudget& budget);

  // A free chunk, of the size wanted if it can be had, and no smaller than `least`.
  Result<Chunk*> take(size_t wanted, size_t least);
  void close(Chunk& chunk);
  // For one whose records have moved to another.
  void give_back(Chunk& chunk);

  // Of those that lanes ask for in their usual course.
  size_t largest_chunk() const;
  BufferFile& file() { return *file_; }

 private:
  Chunk* take_free(size_t least, size_t most);
  Result<Chunk*> add_chunk(size_t size);
  bool ask_run_to_grow(uint64_t size);
  bool pack_oldest();
  bool catch_up(int waits);
  bool is_behind();
  bool is_another_packing();

  std::unique_ptr<BufferFile> file_;
  DiskBudget& budget_;
  Packer packer_;
  std::atomic<bool> has_run_;

  std::mutex lock_;
  std::vector<Chunk*> closed_;                // the oldest first
  std::array<std::vector<Chunk*>, 32> free_;  // by the logarithm of their size
};

}  // namespace cudump
