// `run --gpu-times`: what the rest of the library sees of it. See docs/gpu-times.md.
#pragma once

#include "dump/attach/elf_object.h"
#include "dump/record/watcher.h"

namespace cudump::gpu_times {

// Nothing if the option cannot work; the user is told why.
Watcher* make_watcher();
// Called with the state lock whenever libraries have come or gone.
void note_libraries(const std::vector<ElfObject>& objects);
// True if CUPTI, and not the program, is making the call in hand.
bool is_cupti_calling(const Wrapper& wrapper, void* args) noexcept;

}  // namespace cudump::gpu_times
