// The next blocks of a lane are unpacked on another core, while the earlier ones are in use.
#pragma once

#include <deque>
#include <future>

#include "trace/calls/block.h"
#include "trace/read/format_2/block_store.h"

namespace cudump::format_2 {

class ReadAhead {
 public:
  explicit ReadAhead(BlockStore& store) : store_(store) {}
  ReadAhead(const ReadAhead&) = delete;
  ReadAhead& operator=(const ReadAhead&) = delete;
  ~ReadAhead() { take_batch(); }

  // It is quickest for the block behind the last one.
  Result<Block> unpack(const BlockStore::Packed& packed);

 private:
  struct Unpacked {
    BlockName name;
    Result<Block> block;
  };

  void start(BlockName first);
  // If it is dropped, that waits for its thread.
  std::future<std::deque<Unpacked>> take_batch();

  BlockStore& store_;
  std::deque<Unpacked> ready_;
  std::future<std::deque<Unpacked>> batch_;  // of those behind them
  size_t blocks_read_ = 0;
};

}  // namespace cudump::format_2
