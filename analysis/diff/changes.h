// The values in which two calls differ.
#pragma once

#include "analysis/diff/comparison.h"

namespace cudump::diff {

// What is wanted of a pair of calls. Each takes more memory than the one before, and includes it.
enum class Need : uint8_t { values, opaque_bytes, whole_call };

struct CallDetails {
  const Match* match = nullptr;
  Need need = Need::values;
  bool is_vital = false, is_read = false;
  uint64_t subject = 0;
  std::vector<Leaf> leaves;
  std::string texts;  // each leaf's path and text, each with a NUL
  std::vector<uint32_t> arguments;
  std::string line;
  std::unique_ptr<ShownCall> call;
};

constexpr std::string_view tensor_noun = "tensor";

struct LeafChange {
  Change change;
  std::array<size_t, 2> arguments;  // on each side
  uint64_t noise_key;               // for Rules::noisy
  bool in_parameters = false;
  // If it is one of object or offset: the object's noun, and the place among the references that are not opaque.
  std::string_view noun;
  size_t reference = 0;
};

// Short numbers are among them even without `with_opaque`.
std::vector<LeafChange> changes_between(const Comparison& comparison, const Step& step, const CallDetails& in_a,
                                        const CallDetails& in_b, bool with_opaque);

}  // namespace cudump::diff
