// The calls of a process that point into tensors. A step of an optimiser points into hundreds, and into others in the
// next step, so each use keeps no more than which tensor it is.
#pragma once

#include "analysis/calls/leaves.h"

namespace cudump::diff {

struct TensorCalls {
  // Where a call points into tensors.
  struct Pattern {
    const Kernel* kernel;
    uint64_t hash;  // of the places
    uint32_t first_place, count;
  };
  struct Entry {
    uint32_t seq, pattern, first_tensor;
  };

  std::vector<Entry> calls;
  std::vector<uint32_t> tensors;  // the number of each, and in the lowest bit whether it is new
  std::vector<Pattern> patterns;
  std::vector<TensorUse::Place> places;

  // `recent` has the indexes of patterns, and may serve several processes.
  [[gnu::flatten]] void add(uint32_t seq, const Kernel* kernel, std::span<const TensorUse> uses,
                            Memo<uint32_t>& recent) {
    const size_t first = tensors.size();
    uint64_t hash = 0;
    for (const TensorUse& use : uses) {
      tensors.push_back(use.tensor << 1 | use.is_new);
      hash += mix(uint64_t{use.place.within} << 32 | use.place.position, use.place.typed);
    }
    const uint64_t key = mix(hash + reinterpret_cast<uintptr_t>(this), reinterpret_cast<uintptr_t>(kernel));
    const uint32_t pattern = recent.get(key, [&] { return add_pattern(kernel, hash, uses); });
    calls.push_back({seq, pattern, static_cast<uint32_t>(first)});
  }

  // The uses of one call.
  struct Uses {
    const Pattern& pattern;
    const uint32_t* tensors;
    const TensorUse::Place* places;

    size_t size() const { return pattern.count; }
    uint32_t tensor(size_t index) const { return tensors[index] >> 1; }
    TensorUse operator[](size_t index) const { return {tensor(index), (tensors[index] & 1) != 0, places[index]}; }
  };
  Uses uses_of(const Entry& call) const {
    const Pattern& pattern = patterns[call.pattern];
    return {pattern, &tensors[call.first_tensor], &places[pattern.first_place]};
  }

 private:
  [[gnu::noinline]] uint32_t add_pattern(const Kernel* kernel, uint64_t hash, std::span<const TensorUse> uses) {
    patterns.push_back({kernel, hash, static_cast<uint32_t>(places.size()), static_cast<uint32_t>(uses.size())});
    for (const TensorUse& use : uses) places.push_back(use.place);
    return static_cast<uint32_t>(patterns.size() - 1);
  }
};

}  // namespace cudump::diff
