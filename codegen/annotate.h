#pragma once

#include "codegen/annotation_files.h"

namespace cudump::codegen {

// Attaches an API's annotations to the model. A name that the headers lack is an AnnotationError.
void annotate(Model& model, const Api& api, std::vector<Table> tables);

}  // namespace cudump::codegen
