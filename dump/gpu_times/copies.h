// The copies of CUPTI in the process, ours or the program's, of any version.
#pragma once

#include <cstdint>

namespace cudump::gpu_times {

bool is_cupti_code(uintptr_t address) noexcept;

}  // namespace cudump::gpu_times
