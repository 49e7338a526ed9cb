#pragma once

#include "base/files.h"
#include "trace/calls/block.h"

namespace cudump {

struct Decompression {
  FileBytes frame;
  std::shared_ptr<char[]> room;
  size_t size;

  // Gives the block's columns.
  Result<FileBytes> run() const;
};

// `frame` is what follows the header.
Result<Decompression> prepare_decompression(FileBytes frame);
// A block that is given is consistent, whatever the file held.
Result<Block> unpack_block(const BlockHeader& header, const FileBytes& columns);

}  // namespace cudump
