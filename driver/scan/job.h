// The parameter of the tracer's own kernel, driver/scan/kernel.cpp. The simulator has that kernel built in.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

namespace cudump {

constexpr const char* scan_kernel_name = "cudump_scan";

struct ScanJob {
  static constexpr uint32_t threads = 256, slot_size = 64, alignment = 16;

  struct Item {
    uint64_t address, size;
    uint64_t tail;  // the offset from which its bytes are saved, or compared with the saved ones
    uint64_t saved;
    uint32_t slot;
    uint32_t first_block, blocks;
    uint32_t saves;
  };

  static uint32_t blocks_for(uint64_t size) {
    constexpr uint64_t bytes_of_block = 16 << 10, most_blocks = 1024;
    return static_cast<uint32_t>(std::min(size / bytes_of_block + 1, most_blocks));
  }

  // Both have a ScanSums in each slot. The first is on the device, and is zero again once the second is written.
  uint64_t sums, results;
  std::array<Item, 24> items;
};

}  // namespace cudump
