#pragma once

#include <optional>

#include "replay/capture/elements.h"

namespace cudump::replay {

// A value passes if its error is at most absolute + relative * |recorded|.
struct Tolerance {
  double absolute = 0, relative = 0;
};

struct Comparison {
  struct Place {
    uint64_t offset = 0;
    double recorded = 0, replayed = 0;

    // Infinite where only one is a number.
    double error() const;
  };

  uint64_t differing = 0;  // elements whose bits are not the same
  uint64_t failing = 0;    // those of them beyond the tolerance
  Place first;             // that fails
  Place worst;             // that differs

  // With no tolerance, every bit counts. Bytes past the last whole element are padded with zeros.
  static Comparison of(std::string_view recorded, std::string_view replayed, const ElementType& type,
                       const std::optional<Tolerance>& tolerance);
};

}  // namespace cudump::replay
