#pragma once

#include "trace/format/tensor_event.h"

namespace cudump::tensors {

// From an allocator, on any thread. This adds the Python stack.
void record(TensorEvent::Kind kind, const void* address, uint64_t size, int device) noexcept;

}  // namespace cudump::tensors
