// Displays that the generator cannot derive, and what annotations call through with=.
#pragma once

#include "api/display.h"
#include "formatters/kernels.h"
#include "formatters/value_writer.h"

namespace cudump {

// For count=: the driver may report more items than the caller had room for.
constexpr size_t at_most(size_t reported, size_t room) { return std::min(reported, room); }

template <>
struct Display<CUuuid> {
  static void write(ValueWriter& out, const CUuuid& value) { out.object(Kind::uuid, value); }
};

// An IPC handle is opaque, and another in every run.
struct DisplayIpcHandle {
  template <class Handle>
  static void write(ValueWriter& out, const Handle& value) {
    out.within(Kind::varying, [&] { out.object(Kind::bytes, value); });
  }
};
template <>
struct Display<CUipcMemHandle> : DisplayIpcHandle {};
template <>
struct Display<CUipcEventHandle> : DisplayIpcHandle {};

// The value of each JIT option, as the type that the option gives it.
void write_jit_values(ValueWriter& out, unsigned count, const CUjit_option* options, void* const* values,
                      const JitBefore& before);

// The buffer that these options give for the JIT's errors, if any.
struct JitLog {
  const char* text = nullptr;
  size_t size = 0;
};
JitLog error_log_in(unsigned count, const CUjit_option* options, void* const* values);

// An image that tells its own size.
void write_image(ValueWriter& out, const void* image) noexcept;
void write_sized_image(ValueWriter& out, const void* image, size_t size) noexcept;
void write_image_file(ValueWriter& out, const char* path) noexcept;

}  // namespace cudump
