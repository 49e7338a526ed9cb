// The next block of a lane is decompressed on another core, while the last one is in use.
#pragma once

#include <future>

#include "trace/calls/block.h"
#include "trace/read/format_2/block_store.h"

namespace cudump::format_2 {

class ReadAhead {
 public:
  explicit ReadAhead(BlockStore& store) : store_(store) {}

  // It is quickest for the block behind the last one.
  Result<Block> unpack(const BlockStore::Packed& packed);

 private:
  void start(BlockName name);

  BlockStore& store_;
  BlockName name_of_next_;
  std::future<Result<FileBytes>> next_;
  size_t blocks_read_ = 0;
};

}  // namespace cudump::format_2
