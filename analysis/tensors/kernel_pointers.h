// Structs hold stale words and unused members, so a word that points into a tensor may mean nothing.
#pragma once

#include "analysis/model/operation.h"
#include "analysis/tensors/signature.h"
#include "modules/symbols.h"
#include "trace/read/run.h"

namespace cudump::model {

// Nothing if its code is not in the trace.
std::optional<modules::KernelLayout> code_of(const Run& run, const Kernel& kernel);

class KernelPointers {
 public:
  explicit KernelPointers(const Run& run) : run_(run) {}

  const Signature& signature_of(const Kernel& kernel) { return known(kernel).signature; }
  // The signature or a layout says that it is a pointer.
  bool is_declared(const Kernel* kernel, const Pointer& pointer);
  // That, or the kernel's code loads it. To tell, its module may have to be unpacked.
  bool is_used(const Kernel* kernel, const Pointer& pointer);

 private:
  struct Known {
    explicit Known(const Kernel& kernel) : signature(kernel) {}

    Signature signature;
    std::optional<std::vector<uint32_t>> loaded;  // offsets among the parameters, once they are looked for
  };

  Known& known(const Kernel& kernel) {
    if (&kernel != last_kernel_) last_known_ = &kernels_.try_emplace(&kernel, kernel).first->second;
    last_kernel_ = &kernel;
    return *last_known_;
  }

  const Run& run_;
  std::unordered_map<const Kernel*, Known> kernels_;
  const Kernel* last_kernel_ = nullptr;
  Known* last_known_ = nullptr;
};

}  // namespace cudump::model
