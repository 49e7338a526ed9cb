// `run --gpu-times`: what the rest of the library sees of it. See docs/gpu-times.md.
#pragma once

#include <cstdint>

#include "dump/attach/elf_object.h"
#include "dump/record/watcher.h"

namespace cudump::gpu_times {

// Nothing if the option cannot work; the user is told why.
Watcher* make_watcher();
// Called with the state lock whenever libraries have come or gone.
void note_libraries(const std::vector<ElfObject>& objects);
// True if CUPTI, and not the program, is making the call in hand.
bool is_cupti_calling(const Wrapper& wrapper, void* args) noexcept;

// Tries once, and costs little afterwards. Not under the state lock.
void start_session() noexcept;
// Ends the session, or prevents it, because the program is about to call this function of the copy of CUPTI that
// lies between these addresses.
void yield_to_program(const char* function, uintptr_t start, uintptr_t end) noexcept;

// Put around a recorded driver call. The second gives the number that its work will bear, or 0.
void expect_work() noexcept;
uint64_t claim_work() noexcept;

}  // namespace cudump::gpu_times
