#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/result.h"

namespace cudump {

// The mappings of this process at one moment, and changes to words that may be read-only.
class MemoryMap {
 public:
  struct Mapping {
    uintptr_t start, end;
    int protection;
    std::string file;
  };
  struct Change {
    uintptr_t* word;
    uintptr_t value;
  };

  static Result<MemoryMap> read();

  const std::vector<Mapping>& mappings() const { return mappings_; }
  const Mapping* find(uintptr_t address) const;
  bool is_code(uintptr_t address) const;
  bool is_readable(const void* address) const;
  // Each page has its old protection afterwards. Other threads may be using the words meanwhile.
  Result<> apply(std::span<const Change> changes) const;

 private:
  std::vector<Mapping> mappings_;
};

}  // namespace cudump
