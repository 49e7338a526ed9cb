// The scalars of library calls, such as alpha, which may be in host, managed or device memory.
#pragma once

#include <library_types.h>

#include <type_traits>

#include "formatters/value_writer.h"

namespace cudump {

// Shows the value if it is on this thread's stack or in a loaded file's data, and else the address.
// Readable is not enough: a read of managed memory would move its page, or fault while the device holds it.
// `type` is a cudaDataType. It is made complex if `like` is.
void write_scalar(ValueWriter& out, const void* scalar, int type, int like = CUDA_R_32F);

int real_type(int type);

constexpr int unknown_scalar_type = -1;

template <class T>
constexpr int scalar_type() {
  if constexpr (std::is_void_v<T>)
    return unknown_scalar_type;
  else if constexpr (requires(T complex) { complex.y; })
    return sizeof(T) == 8 ? CUDA_C_32F : CUDA_C_64F;
  else if constexpr (std::is_integral_v<T>)
    return sizeof(T) == 4 ? CUDA_R_32I : CUDA_R_64I;
  else if constexpr (std::is_floating_point_v<T>)
    return sizeof(T) == 4 ? CUDA_R_32F : CUDA_R_64F;
  else
    return sizeof(T) == 2 ? CUDA_R_16F : unknown_scalar_type;
}

template <class T>
void write_scalar(ValueWriter& out, const T* scalar) {
  write_scalar(out, scalar, scalar_type<T>());
}

template <class T>
void write_scalar_result(ValueWriter& out, const T* scalar, int type = scalar_type<T>()) {
  write_scalar(out, scalar, out.succeeded() ? type : unknown_scalar_type);
}

// The type of the scalars that go with a descriptor: float, unless another was noted.
int scale_type_of(const void* descriptor);

namespace hooks {
void note_scale_type(bool succeeded, const void* descriptor, int type) noexcept;
void note_scale_type_at(bool succeeded, const void* descriptor, const void* type) noexcept;
void forget_scale_type(const void* descriptor) noexcept;
}  // namespace hooks

}  // namespace cudump
