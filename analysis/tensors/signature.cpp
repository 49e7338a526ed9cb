#include "analysis/tensors/signature.h"

namespace cudump::model {

Signature::Signature(const Kernel& kernel)
    : looks_for_overflow_(kernel.signature.find("non_finite_check") != std::string::npos) {
  const std::vector<std::string_view> types = parameter_types(kernel.signature);
  // PyTorch's elementwise kernels take their output, and then their inputs. A few have more outputs.
  const bool lists_output_first = kernel.signature.starts_with("at::native::");
  const bool has_one_output = lists_output_first && kernel.signature.find("multi_outputs") == std::string::npos;
  for (const std::string_view type : types.size() == kernel.parameters.size() ? types : decltype(types)()) {
    Parameter& parameter = parameters_.emplace_back(Parameter{type});
    parameter.is_pointer_list = type.starts_with("std::array<char*, ") || type.starts_with("at::detail::Array<char*, ");
    if (type.ends_with(" const*") || type.ends_with(" const* restrict")) parameter.first = Way::reads;
    if (parameter.is_pointer_list && lists_output_first) parameter.first = Way::writes;
    if (parameter.is_pointer_list && has_one_output) parameter.rest = Way::reads;
  }
  parameters_.emplace_back();
}

}  // namespace cudump::model
