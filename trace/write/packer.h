// Turns the chunks of one process into blocks on disk. The process has a packer, and `cudump run` has another for it.
// They need no lock between them: each claims a chunk at a time, and writes segments of its own.
#pragma once

#include <functional>
#include <mutex>
#include <vector>

#include "trace/write/buffer_file.h"
#include "trace/write/pack_block.h"

namespace cudump {

class Packer {
 public:
  Packer(const std::filesystem::path& folder, BufferFile& buffer, DiskBudget& budget)
      : folder_(folder), buffer_(buffer), budget_(budget) {}

  // Frees a closed chunk. False if it was not one, as when another packer has it. For any thread.
  Result<bool> pack(Chunk& chunk);
  // Once the process has ended: packs all that is left, and deletes the buffer. The trace reads as well if `goes_on`
  // or an error stops it.
  Result<> finish(const std::function<bool()>& goes_on);
  // The last write found the disk or the budget full, as any other packer's would.
  bool lacks_room() const { return lacks_room_; }

 private:
  struct Segment {
    std::string path;  // empty if none is begun
    uint64_t size = 0;
    std::vector<IndexEntry> index;
  };

  Result<> store(const Chunk& chunk);
  Result<> append(std::string_view block, bool is_definitions);
  Result<> begin(Segment& segment, bool has_definitions);
  Result<> write_to(Segment& segment, std::string_view bytes);
  void end(Segment& segment);
  void delete_oldest();

  std::string folder_;
  BufferFile& buffer_;
  DiskBudget& budget_;
  bool is_finishing_ = false;
  std::atomic<bool> lacks_room_ = false;
  std::mutex lock_;
  Segment definitions_, calls_;
  std::unique_ptr<ChunkPacker> idle_;
};

}  // namespace cudump
