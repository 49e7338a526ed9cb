#pragma once

#include "codegen/model.h"

namespace cudump::codegen {

// Checks an effect against the members of its function or struct, settles its alternatives, and adds it.
void add_effect(const Model& model, std::vector<Effect>& effects, const Effect& effect,
                const std::vector<Member>& members, const std::string& owner);

}  // namespace cudump::codegen
