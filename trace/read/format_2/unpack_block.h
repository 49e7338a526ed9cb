#pragma once

#include "base/result.h"
#include "trace/calls/block.h"

namespace cudump {

// `frame` is what follows the header. A block that is given is consistent, whatever the file held.
Result<Block> unpack_block(const BlockHeader& header, std::string_view frame);

}  // namespace cudump
