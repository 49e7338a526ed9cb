#pragma once

#include <algorithm>
#include <utility>

#include "base/numbers.h"
#include "formatters/before.h"
#include "formatters/checked_read.h"
#include "trace/format/encoder.h"

namespace cudump {

// Longer lists and strings are cut, and end in "...".
constexpr size_t max_list_length = size_t{1} << 20;
constexpr size_t max_string_length = size_t{1} << 20;

// The bits of an integer, a pointer or an enum. An enum may hold any value, so it is not loaded as one.
template <class T>
uint64_t bits_of(const T& value) {
  if constexpr (std::is_pointer_v<T>)
    return reinterpret_cast<uintptr_t>(value);
  else if constexpr (std::is_enum_v<T>)
    return static_cast<uint64_t>(load<std::underlying_type_t<T>>(&value));
  else if constexpr (std::is_same_v<T, bool>)
    return load<uint8_t>(&value);
  else
    return static_cast<uint64_t>(value);
}

template <class T>
uint64_t unsigned_bits_of(const T& value) {
  return bits_of(value) & (~uint64_t{0} >> (64 - 8 * sizeof(T)));  // NOLINT(bugprone-sizeof-expression)
}

template <class T>
bool is_zero(const T& value) {
  const auto* bytes = reinterpret_cast<const char*>(&value);
  return std::all_of(bytes, bytes + sizeof(T),
                     [](char byte) { return byte == 0; });  // NOLINT(bugprone-sizeof-expression)
}

struct KnownKernel;

// What is known of a pointer.
struct Access {
  bool output;     // the driver writes it, and only in a call that succeeds
  bool annotated;  // a call that succeeds has touched it, so it is there
};
constexpr Access unconfirmed_input{false, false};
constexpr Access unconfirmed_output{true, false};

// An Encoder that follows the program's pointers, and never faults where the driver did not.
class ValueWriter : public Encoder {
 public:
  // When `revising`, the arguments are written once more before the call, and the driver may be asked about them.
  enum class Phase : uint8_t { before, revising, succeeded, failed };

  ValueWriter(Room& room, Phase phase) : Encoder(room), phase_(phase) {}
  ValueWriter(Room& room, char* start, char* end, Phase phase) : Encoder(room, start, end), phase_(phase) {}

  bool is_before() const { return phase_ <= Phase::revising; }
  bool may_ask_driver() const { return phase_ != Phase::before; }
  bool succeeded() const { return phase_ == Phase::succeeded; }

  // Inside what the driver wrote. It may have left reserved fields as they were.
  bool in_output() const { return in_output_; }

  void unread(const volatile void* pointer) { scalar(Kind::unread, reinterpret_cast<uintptr_t>(pointer)); }

  bool can_read(const void* pointer, size_t size, Access access) {
    if (pointer && access.output) postpone();
    if (!pointer || (access.output && !succeeded())) return false;
    return (access.annotated && succeeded()) || is_readable(pointer, size);
  }

  // What a pointer points to, or zero.
  template <class T>
  T peek(const T* pointer) {
    return is_readable(pointer, sizeof(T)) ? load<T>(pointer) : T{};  // NOLINT(bugprone-sizeof-expression)
  }

  template <class Write>
  void within(Kind kind, const Write& write) {
    const Open container = open(kind);
    write();
    close(container);
  }

  template <class T>
  void object(Kind kind, const T& value) {
    blob(kind, &value, sizeof(T));  // NOLINT(bugprone-sizeof-expression)
  }

  template <class T, class Write>
  void pointee(const T* pointer, Access access, const Write& write) {
    if (!can_read(pointer, sizeof(T), access)) return unread(pointer);  // NOLINT(bugprone-sizeof-expression)
    const bool outer = std::exchange(in_output_, in_output_ || access.output);
    write(*pointer);
    in_output_ = outer;
  }

  template <class T, class Count, class Write>
  void array(const T* items, Count count, Access access, const Write& write) {
    const size_t wanted = count > 0 ? static_cast<size_t>(count) : 0;
    const size_t shown = std::min(wanted, max_list_length);
    if (!can_read(items, shown * sizeof(T), access)) return unread(items);  // NOLINT(bugprone-sizeof-expression)
    const bool outer = std::exchange(in_output_, in_output_ || access.output);
    within(Kind::list, [&] {
      for (size_t index = 0; index < shown; ++index) write(items[index], index);
      if (shown < wanted) text("...");
    });
    in_output_ = outer;
  }

  template <class T, size_t length, class Write>
  void fixed_array(const T (&items)[length], size_t count, const Write& write) {
    within(Kind::list, [&] {
      for (size_t index = 0; index < std::min(length, count); ++index) write(items[index]);
    });
  }

  template <class T, class Write>
  void in_value(const T* pointer, Before<T>& before, const Write& write) {
    before.known = is_readable(pointer, sizeof(T));  // NOLINT(bugprone-sizeof-expression)
    if (!before.known) return unread(pointer);
    before.value = *pointer;
    write(before.value);
  }

  template <class T, class Write>
  void in_out(const T* pointer, const Before<T>& before, const Write& write) {
    if (!before.known) return unread(pointer);
    if (!succeeded()) return write(before.value);
    within(Kind::in_out, [&] {
      write(before.value);
      write(*pointer);
    });
  }

  template <class Limit>
  void c_string(const char* text, Limit limit, Access access) {
    bounded_string(text, limit > 0 ? static_cast<size_t>(limit) : 0, access);
  }
  void pointed_bytes(const void* bytes, size_t size, Access access);

  // The argument in hand is to be written again after the call.
  void postpone() { is_incomplete |= is_before(); }

  // The input in hand cannot be shown in full yet; and perhaps it can once the driver has told a kernel's layout.
  bool is_incomplete = false, needs_layout = false;
  // A launch names its kernel for two of its arguments.
  const void* last_handle = nullptr;
  KnownKernel* last_kernel = nullptr;

 private:
  void bounded_string(const char* text, size_t limit, Access access);

  Phase phase_;
  bool in_output_ = false;
};

}  // namespace cudump
