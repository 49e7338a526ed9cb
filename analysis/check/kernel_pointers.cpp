#include "analysis/check/kernel_pointers.h"

#include <algorithm>

#include "analysis/check/explain/explain.h"

namespace cudump::check {

bool KernelPointers::is_used(const Kernel* kernel, const model::Pointer& pointer) {
  if (pointer.typed) return true;
  if (!kernel || pointer.parameter >= kernel->parameters.size()) return false;
  Known& found = known(*kernel);
  const KernelParameter& parameter = kernel->parameters[pointer.parameter];
  // With no C++ signature, as from Triton, a parameter of eight bytes is no struct.
  const bool stands_alone = parameter.size == sizeof(uint64_t) && found.signature.type_of(pointer.parameter).empty();
  if (stands_alone || found.signature.is_pointer_list(pointer.parameter)) return true;
  if (!found.loaded) found.loaded = code_of(run_, *kernel).value_or(modules::KernelLayout{}).loaded;
  return std::ranges::count(*found.loaded, parameter.offset + pointer.offset) != 0;
}

}  // namespace cudump::check
