#pragma once

#include "codegen/model.h"

namespace cudump::codegen {

// The members that an annotation may name: its neighbours, then those of the structs around it.
struct Scope {
  const std::vector<Member>& members;
  std::string prefix;  // "args." or "value.res."
  const Scope* outer = nullptr;
};

// Turns an annotation's expression into C++. With `checked`, *name and name[i] become reads that cannot fault.
std::string translate(const Model& model, const std::string& expression, const Scope& scope, const Place& place,
                      bool checked = true);
// The same for a condition, which may be written "tag:A|B".
std::string translate_condition(const Model& model, const std::string& condition, const Scope& scope,
                                const Place& place);

}  // namespace cudump::codegen
