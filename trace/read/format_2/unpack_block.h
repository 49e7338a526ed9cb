#pragma once

#include "base/files.h"
#include "trace/calls/block.h"

namespace cudump {

// `frame` is what follows the header.
Result<FileBytes> decompress_block(std::string_view frame);
// A block that is given is consistent, whatever the file held.
Result<Block> unpack_block(const BlockHeader& header, const FileBytes& columns);

}  // namespace cudump
