#pragma once

#include <span>

#include "dump/attach/elf_object.h"

namespace cudump::tensors {

// Whenever the loaded libraries have changed. Needs the state lock.
void note_libraries(std::span<const ElfObject> objects);

}  // namespace cudump::tensors
