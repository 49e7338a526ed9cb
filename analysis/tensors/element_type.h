// The floating-point type of what a kernel's pointer points to, as far as its signature tells.
#pragma once

#include "analysis/tensors/signature.h"
#include "trace/format/scan.h"

namespace cudump::model {

struct ElementType {
  // The narrowest place that is sure to end an element, whichever of the kernel's types it has.
  ScanSums::Place place = ScanSums::of_float;
  std::string_view name = {};  // empty if the signature names no such type
  bool is_sure = false;        // The pointer is declared, so it is no workspace of other bytes.
  bool is_integer = false;
  bool may_have_16_bits = true;

  static ElementType of(const Kernel& kernel, const Signature& signature, size_t parameter);
  uint64_t count(const ScanSums& sums, ScanSums::Oddity oddity) const;
};

}  // namespace cudump::model
