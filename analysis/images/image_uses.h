// Which module images the calls of a trace name, and which of their kernels were launched.
#pragma once

#include "trace/read/run.h"

namespace cudump {

struct KernelUse {
  std::string signature;
  uint64_t launches = 0;
  uint64_t graph_nodes = 0;
};

using KernelUses = std::map<std::string, KernelUse>;  // by name

struct ImageUse {
  std::string hash;  // Empty if the recording has none.
  uint64_t size = 0;
  uint64_t first_seq = 0;
  std::string first_function;
  uint64_t calls = 0;
  uint64_t failed_calls = 0;
  KernelUses kernels;
};

struct ImageUses {
  std::vector<ImageUse> images;  // In the order of first use.
  KernelUses without_image;
};

ImageUses find_image_uses(Run& run);

}  // namespace cudump
