#pragma once

#include "codegen/model.h"

namespace cudump::codegen {

// Checks an effect against the members of its function or struct, settles its alternatives, and adds it.
void add_effect(std::vector<Effect>& effects, Effect effect, const std::vector<Member>& members,
                const std::string& owner);

}  // namespace cudump::codegen
