// Our turn as CUPTI's client: at most one in the life of a process.
#pragma once

#include <cstdint>

namespace cudump::gpu_times {

// Tries once, and costs little afterwards. Not under the state lock.
void start_session() noexcept;
// Ends the session, or prevents it, because the program is about to call this function of the copy of CUPTI that
// lies between these addresses.
void yield_to_program(const char* function, uintptr_t start, uintptr_t end) noexcept;

// Put around a recorded driver call. The second gives the number that its work will bear, or 0.
void expect_work() noexcept;
uint64_t claim_work() noexcept;

}  // namespace cudump::gpu_times
