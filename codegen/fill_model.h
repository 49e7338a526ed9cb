#pragma once

#include "codegen/annotation_files.h"
#include "codegen/model.h"

namespace cudump::codegen {

// Attaches an API's annotations to the model. A name that the headers lack is an AnnotationError.
void annotate(Model& model, const Api& api, std::vector<Table> tables);

// Checks an effect against the members of its function or struct, settles its alternatives, and adds it.
void add_effect(const Model& model, std::vector<Effect>& effects, const Effect& effect,
                const std::vector<Member>& members, const std::string& owner);

// Reads `source`, which includes the headers of the model's APIs, and adds what they declare.
void parse_headers(Model& model, const std::string& source, std::vector<std::string> compiler_flags);

}  // namespace cudump::codegen
