#pragma once

#include <span>

#include "base/compression.h"
#include "trace/calls/block_builder.h"

namespace cudump {

// Each function here gives a block as a segment holds it, with its header.

// It keeps its memory from one chunk to the next: fresh pages would be a third of its time.
class ChunkPacker {
 public:
  std::string pack(std::string_view records, BlockName name);

 private:
  // Like things stand together, so that each kind is compressed by its own statistics.
  class Column {
   public:
    void start(size_t most_bytes);
    void add_number(uint64_t number) {
      for (; number >= 0x80; number >>= 7) *end_++ = static_cast<char>(number | 0x80);
      *end_++ = static_cast<char>(number);
    }
    char* end() const { return end_; }
    void advance(size_t size) { end_ += size; }
    std::string_view written() const { return {memory_.get(), static_cast<size_t>(end_ - memory_.get())}; }

   private:
    std::unique_ptr<char[]> memory_;
    size_t size_ = 0;
    char* end_ = nullptr;
  };

  void add_calls(const Block& block);
  void add_stretches(const Block& block);
  void add_bodies(const Block& block);
  void add_changes(std::string_view body, const char* earlier);

  BlockBuilder builder_;
  Column calls_, shapes_, gaps_, lengths_, sizes_, masks_, changes_, new_bodies_;
  Compressor compressor_{1};
};

std::string pack_index(std::span<const IndexEntry> entries);
// `next` has a name for each lane.
std::string pack_end(std::span<const BlockName> next);

std::string segment_header(std::string_view schema_hash);

}  // namespace cudump
