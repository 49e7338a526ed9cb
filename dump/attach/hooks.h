// What annotations call through `hooks`.
#pragma once

#include "api/headers.h"
#include "dump/kernels/kernel_hooks.h"

namespace cudump::hooks {

// The driver's own resolver gives the real function, whose name may be another than the one asked for.
void substitute_wrapper(bool succeeded, const char* name, void** function) noexcept;
void wrap_export_table(bool succeeded, const void** table, const CUuuid* id) noexcept;
void listen_to_log() noexcept;
void note_initialised(bool succeeded) noexcept;

// Keep the JIT's log of errors with a call that fails. A link's calls write to the one that it was created with.
void jit_ended(bool succeeded, unsigned count, const CUjit_option* options, void* const* values) noexcept;
void link_created(bool succeeded, const CUlinkState* link, unsigned count, const CUjit_option* options,
                  void* const* values) noexcept;
void link_step_ended(bool succeeded, CUlinkState link) noexcept;
void link_destroyed(CUlinkState link) noexcept;

// For --breadcrumbs. Without it, the short path of cuLaunchKernel calls neither.
void launching(CUstream stream) noexcept;
void launching(const CUlaunchConfig* config) noexcept;
void launched(bool succeeded, CUstream stream) noexcept;
void launched(bool succeeded, const CUlaunchConfig* config) noexcept;

void start_profile() noexcept;
void stop_profile() noexcept;
void stream_capture_beginning(CUstream stream) noexcept;
void stream_capture_over(bool is_over, CUstream stream) noexcept;
// Either output may be NULL.
void pose_as_capability(bool succeeded, int* major, int* minor) noexcept;
void note_driver_version(bool succeeded, const int* version) noexcept;
void note_device_name(bool succeeded, const char* name, int length, CUdevice device) noexcept;

}  // namespace cudump::hooks
