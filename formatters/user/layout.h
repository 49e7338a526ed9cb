// What the bytes of a kernel parameter mean.
#pragma once

#include "base/result.h"
#include "trace/calls/kernel.h"

namespace cudump {

constexpr size_t max_parameter_size = 32764;

// A number, or an array of them: "f32", "u8[16]".
struct ParameterType {
  enum class Half : uint8_t { no, ieee, brain };

  Kind kind = Kind::hex;
  size_t width = 0;
  Half half = Half::no;
  size_t count = 0;  // 0: not an array

  static Result<ParameterType> parse(std::string_view text);
  size_t size() const { return width * std::max<size_t>(count, 1); }
  void write(Encoder& out, std::string_view bytes) const;
};

// One type for the whole parameter, or the fields of a struct.
struct Layout {
  struct Field {
    std::string name;
    ParameterType type;
    size_t offset = 0;
  };

  ParameterType whole;
  std::vector<Field> fields;

  // With no offset, the field follows the one before at its natural alignment.
  Result<> add_field(const std::string& name, ParameterType type, std::optional<size_t> offset);
  // Writes one value, or nothing if the parameter's size does not fit.
  Result<> write(Encoder& out, std::string_view bytes) const;
};

// Tries the symbol, and the demangled name with and without its return type and parameter list.
bool kernel_matches(const std::string& glob, const Kernel& kernel);

}  // namespace cudump
