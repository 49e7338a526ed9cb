// The formatters of one function, by argument index. Most arguments are numbers, or pointers to one that the call
// writes, and a row of a table says all about them. Only the others have code, which keeps the build short.
#pragma once

#include "formatters/value_writer.h"

namespace cudump {

struct ArgumentFormatter {
  enum class Form : uint8_t {
    number,
    output,
    presumed_output,  // nothing says that a call that succeeds has written it
    code_before,      // it has no more to show after the call
    code,
  };

  Form form = Form::code;
  Kind kind = Kind::null;
  uint8_t size = 0;
  bool is_signed = false;
  uint16_t offset = 0;  // in the arguments
  TypeId type = no_type;

  // `T` is the type of the number, behind the pointer for an output.
  template <class T>
  static constexpr ArgumentFormatter of(Form form, uint16_t offset, Kind kind, TypeId type) {
    using Integer =
        typename std::conditional_t<std::is_enum_v<T>, std::underlying_type<T>, std::type_identity<T>>::type;
    const bool extends =
        std::is_integral_v<Integer> && std::is_signed_v<Integer> && kind != Kind::flags && kind != Kind::hex;
    return {form, kind, sizeof(T), extends, offset, type};  // NOLINT(bugprone-sizeof-expression)
  }
};

struct CallFormatter {
  // It writes one argument as out.is_before() asks, or the result if `index` is the number of arguments.
  using Code = void (*)(ValueWriter& out, void* args, size_t index);

  std::span<const ArgumentFormatter> formatters;  // of the arguments, and last of the result
  Code code = nullptr;
  uint64_t overridden = 0;  // a bit for each argument that `override` writes after the call
  Code override = nullptr;

  // Every argument in order, with no pointer followed that the driver may yet refuse.
  void before(ValueWriter& out, void* args) const;
  // The result, then each argument that has more to show, behind its index.
  void after(ValueWriter& out, void* args) const;
};

// By function id.
extern const CallFormatter* const call_formatters[];

}  // namespace cudump
