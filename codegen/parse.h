#pragma once

#include "codegen/model.h"

namespace cudump::codegen {

// Reads `source`, which includes the headers of the model's APIs, and adds what they declare.
void parse_headers(Model& model, const std::string& source, std::vector<std::string> compiler_flags);

}  // namespace cudump::codegen
