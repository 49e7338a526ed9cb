// A recorded call's function, and the types of its values, as this build's header declares them.
#pragma once

#include "analysis/calls/kept_call.h"
#include "replay/shapes/shapes.h"
#include "trace/format/encoder.h"

namespace cudump::replay {

// Where a value goes: an argument, a field, or what one points to.
struct Slot {
  const TypeShape* type;
  Passing passing;
  size_t offset = 0;
  std::string_view name = {};

  bool is_pointer() const { return type->form == TypeShape::Form::pointer; }
  // Whether the value is of what this pointer points to, and not of the pointer itself.
  bool leads_to(const Value& value) const;
  // Whether it is an output that the driver points at text or a list of its own.
  bool gets_pointer_to(const Value& value) const;
  // Of an array or behind a pointer. For a `void*` the value tells the type.
  Slot item_for(const Value& value, const Schema& recorded) const;
  // Nothing for a field that this build's header lacks.
  std::optional<Slot> field(const Value& structure, uint8_t index, const Schema& recorded) const;
};

struct Callee {
  const Function* function;
  const FunctionShape* shape;

  // Nothing unless the header declares the function, with as many arguments.
  static std::optional<Callee> of(const Call& call);
  Slot argument(size_t index) const;
};

constexpr bool is_referent(Kind kind) {
  return kind == Kind::handle || kind == Kind::host_pointer || kind == Kind::device_pointer;
}

// As the call was given it: the earlier side of an in_out, the content of a varying, the handle of a kernel.
Value given_value(Value value);

// The bytes of each parameter of a launch, and the block in which `extra` gives them all.
std::vector<std::string> parameter_list(const Value& parameters, const Process& process);
std::string extra_block(const Value& extra, const Process& process);

// Empty if the process's schema lacks the function. `write` adds a value for each argument.
std::optional<KeptCall> make_call(const Process& process, std::string_view name,
                                  const std::function<void(Encoder&)>& write);

}  // namespace cudump::replay
