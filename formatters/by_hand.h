// Displays that the generator cannot derive, and what annotations call through with=.
#pragma once

#include "api/display.h"
#include "formatters/images.h"
#include "formatters/jit_options.h"
#include "formatters/kernels.h"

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

}  // namespace cudump
