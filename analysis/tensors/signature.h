// What a kernel's signature says of the memory that its parameters point to.
#pragma once

#include "trace/calls/kernel.h"

namespace cudump::model {

class Signature {
 public:
  enum class Way : uint8_t { unknown, reads, writes };

  explicit Signature(const Kernel& kernel);

  // Each of its words is a pointer.
  bool is_pointer_list(size_t parameter) const { return at(parameter).is_pointer_list; }
  Way way_of(size_t parameter, size_t offset) const { return offset == 0 ? at(parameter).first : at(parameter).rest; }
  // As the kernel does by which PyTorch's GradScaler decides to skip a step.
  bool looks_for_overflow() const { return looks_for_overflow_; }
  // As it is spelt, or empty.
  std::string_view type_of(size_t parameter) const { return at(parameter).type; }

 private:
  struct Parameter {
    std::string_view type;
    bool is_pointer_list = false;
    Way first = Way::unknown, rest = Way::unknown;
  };

  const Parameter& at(size_t parameter) const { return parameters_[std::min(parameter, parameters_.size() - 1)]; }

  std::vector<Parameter> parameters_;  // and one more, of which nothing is known
  bool looks_for_overflow_;
};

}  // namespace cudump::model
