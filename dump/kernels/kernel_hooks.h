// Follows which image each module came from, and which kernel each handle stands for.
#pragma once

#include <cstddef>

namespace cudump::hooks {

// A module and a library are both owners. Outputs are pointers to handles of any type.
void owner_loaded(bool succeeded, const void* owner_output, const void* image_source) noexcept;
void owner_derived(bool succeeded, const void* owner_output, const void* library) noexcept;
// Runs before the call: once it returns, another thread may be given the same handles.
void owner_unloading(const void* owner) noexcept;
void kernel_named(bool succeeded, const void* kernel_output, const void* owner, const char* name) noexcept;
void kernel_derived(bool succeeded, const void* function_output, const void* kernel) noexcept;
void kernels_listed(bool succeeded, const void* kernels_output, size_t count, const void* owner) noexcept;
void parameter_staged(bool succeeded, const void* kernel, int offset, const void* bytes, size_t size) noexcept;

}  // namespace cudump::hooks
