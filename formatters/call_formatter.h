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
    code_before,      // it is written before the call, and again only if it was not whole
    code_twice,       // an input that the call may write into
    code,             // the code knows whether it runs before or after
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

// What the writing before a call leaves for later.
struct Postponed {
  uint64_t arguments = 0;  // a bit for each that is not whole
  bool needs_layout = false;
  uint16_t kernel = 0;  // the low bits of the id of the last one named
};

struct CallFormatter {
  // It writes one argument as out.is_before() asks, or the result if `index` is the number of arguments.
  using Code = void (*)(ValueWriter& out, void* args, size_t index);

  std::span<const ArgumentFormatter> formatters;  // of the arguments, and last of the result
  Code code = nullptr;
  uint64_t overridden = 0;  // a bit for each argument that `override` writes after the call
  Code override = nullptr;
  uint64_t has_more_after = bits_of_those_with_more();

  constexpr uint64_t bits_of_those_with_more() const {
    using Form = ArgumentFormatter::Form;
    uint64_t bits = 0;
    for (size_t index = 0; index + 1 < formatters.size(); ++index)
      bits |= uint64_t{formatters[index].form != Form::number && formatters[index].form != Form::code_before} << index;
    return bits;
  }

  // Every argument in order. Inputs are followed, each with a check, since the driver may yet refuse them.
  Postponed before(ValueWriter& out, void* args) const;
  // The result, then each argument that has more to show, behind its index.
  void after(ValueWriter& out, void* args, Postponed postponed) const;
};

// By function id.
extern const CallFormatter* const call_formatters[];

}  // namespace cudump
