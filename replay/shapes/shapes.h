// The C side of the driver's functions, as tables that the generator fills. The built-in schema has the names, in the
// same order.
#pragma once

#include <cstdint>

namespace cudump::replay {

// In place of the type `void`.
constexpr uint16_t no_shape = 0xffff;

struct TypeShape {
  enum class Form : uint8_t { nothing, number, enumeration, structure, array, pointer, callback };

  Form form;
  uint32_t size;
  uint16_t element;      // of an array or a pointer
  uint16_t first_field;  // in member_shapes
  const char* spelling;
};

// What the annotations say of an argument or a field.
struct Passing {
  uint8_t depth;  // the pointers that lie before a recorded number
  bool is_output;
  bool is_counted;  // another argument tells the driver how much room there is
};

struct MemberShape {
  uint16_t offset;
  uint16_t type;
  Passing passing;
};

struct FunctionShape {
  uint16_t frame_size;
  uint16_t first_argument;  // in member_shapes
  // Null for an export-table slot.
  int (*call)(void* function, void* frame);
};

// A type that the schema has is at the place of its id, and so is each function.
extern const TypeShape type_shapes[];
extern const MemberShape member_shapes[];
extern const FunctionShape function_shapes[];

}  // namespace cudump::replay
