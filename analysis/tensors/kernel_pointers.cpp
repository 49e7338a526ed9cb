#include "analysis/tensors/kernel_pointers.h"

#include <algorithm>

#include "modules/kernels.h"
#include "trace/read/blob_reader.h"

namespace cudump::model {

std::optional<modules::KernelLayout> code_of(const Run& run, const Kernel& kernel) {
  const Result<FileBytes> image = load_blob(run.files(), kernel.image);
  if (kernel.image.empty() || !image) return std::nullopt;
  std::vector<modules::KernelLayout> found = modules::kernel_layouts(image->bytes, kernel.name);
  return found.empty() ? std::nullopt : std::optional(std::move(found.front()));
}

bool KernelPointers::is_declared(const Kernel* kernel, const Pointer& pointer) {
  if (pointer.typed) return true;
  if (!kernel || pointer.parameter >= kernel->parameters.size()) return false;
  const Signature& signature = signature_of(*kernel);
  // With no C++ signature, as from Triton, a parameter of eight bytes is no struct.
  const bool is_one_word = kernel->parameters[pointer.parameter].size == sizeof(uint64_t);
  return (is_one_word && signature.type_of(pointer.parameter).empty()) || signature.is_pointer_list(pointer.parameter);
}

bool KernelPointers::is_used(const Kernel* kernel, const Pointer& pointer) {
  if (is_declared(kernel, pointer)) return true;
  if (!kernel || pointer.parameter >= kernel->parameters.size()) return false;
  std::optional<std::vector<uint32_t>>& loaded = known(*kernel).loaded;
  if (!loaded) loaded = code_of(run_, *kernel).value_or(modules::KernelLayout{}).loaded;
  return std::ranges::count(*loaded, kernel->parameters[pointer.parameter].offset + pointer.offset) != 0;
}

}  // namespace cudump::model
