// Structs hold stale words and unused members, so a word that points into a tensor may mean nothing.
#pragma once

#include "analysis/model/operation.h"
#include "analysis/tensors/signature.h"
#include "trace/read/run.h"

namespace cudump::check {

class KernelPointers {
 public:
  explicit KernelPointers(const Run& run) : run_(run) {}

  const model::Signature& signature_of(const Kernel& kernel) { return known(kernel).signature; }
  // The signature says that it is a pointer, or the kernel's code loads it. The second unpacks the kernel's module.
  bool is_used(const Kernel* kernel, const model::Pointer& pointer);

 private:
  struct Known {
    explicit Known(const Kernel& kernel) : signature(kernel) {}

    model::Signature signature;
    std::optional<std::vector<uint32_t>> loaded;  // offsets among the parameters, once they are looked for
  };

  Known& known(const Kernel& kernel) { return kernels_.try_emplace(&kernel, kernel).first->second; }

  const Run& run_;
  std::unordered_map<const Kernel*, Known> kernels_;
};

}  // namespace cudump::check
