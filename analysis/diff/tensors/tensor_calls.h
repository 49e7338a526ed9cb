// The calls of a process that point into tensors. A step of an optimiser points into hundreds, and into others in the
// next step, so each use keeps no more than which tensor it is.
#pragma once

#include "analysis/calls/leaves.h"

namespace cudump::diff {

struct TensorCalls {
  // Where a call points into tensors.
  struct Pattern {
    const Kernel* kernel;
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
  void add(uint32_t seq, const Kernel* kernel, std::span<const TensorUse> uses, Memo<uint32_t>& recent) {
    const size_t first = tensors.size();
    tensors.resize(first + uses.size());
    uint32_t* tensor = &tensors[first];
    uint64_t hash = 0;
    for (const TensorUse& use : uses) {
      *tensor = use.tensor << 1 | use.is_new;
      ++tensor;
      hash += mix(uint64_t{use.place.within} << 32 | use.place.position, use.place.typed);
    }
    const uint64_t key = mix(hash + reinterpret_cast<uintptr_t>(this), reinterpret_cast<uintptr_t>(kernel));
    const uint32_t pattern = recent.get(key, [&] { return add_pattern(kernel, uses); });
    calls.push_back({seq, pattern, static_cast<uint32_t>(first)});
  }

  static TensorUse use_of(uint32_t tensor, const TensorUse::Place& place) {
    return {tensor >> 1, (tensor & 1) != 0, place};
  }
  std::span<const TensorUse::Place> places_of(const Entry& call) const {
    return std::span(places).subspan(patterns[call.pattern].first_place, patterns[call.pattern].count);
  }

 private:
  uint32_t add_pattern(const Kernel* kernel, std::span<const TensorUse> uses) {
    patterns.push_back({kernel, static_cast<uint32_t>(places.size()), static_cast<uint32_t>(uses.size())});
    for (const TensorUse& use : uses) places.push_back(use.place);
    return static_cast<uint32_t>(patterns.size() - 1);
  }
};

}  // namespace cudump::diff
