// What the GPU finds in a tensor under `run --checksums` or `--find-nan`: see docs/trace-format.md.
#pragma once

#include <array>
#include <cstdint>

namespace cudump {

// The tag of a call whose tensors are scanned. It counts from 1.
constexpr const char* scan_tag = "scan";

struct ScanSums {
  // Where 16 bits lie among 64. They end an element of 8 bytes; or one of 4 bytes too; or only one of 2.
  enum Place : uint8_t { of_double, of_float, of_half, places };
  enum Oddity : uint8_t { nan, infinity, negative_infinity, oddities };

  uint64_t hash;
  uint64_t hash_of_kept;  // of the words in its tail that the call has left as they were
  std::array<std::array<uint32_t, oddities>, places> counts;
  uint32_t is_done;
};

// The body of a record in the lane of scans.
struct Scan {
  enum Flag : uint8_t {
    is_baseline = 1,  // It only tells what the next scan of the tensor starts from.
    is_new = 2,       // No call had reached the tensor.
    is_copied = 4,    // into, or set, by the call
    is_source = 8,    // of a copy
    is_foreign = 16,  // It was last reached on another stream, and now by a word in a struct.
    is_exact = 32,    // It has just the bytes that a copy has put at the start of a new tensor.
  };

  uint64_t call;  // its tag
  uint64_t address, size;
  uint16_t parameter, offset;  // of the first word that points into it
  uint8_t flags;
  std::array<uint8_t, 3> unused;
  ScanSums sums;

  bool has(Flag flag) const { return (flags & flag) != 0; }
};

}  // namespace cudump
