// The numbers in a launch's parameters, also those inside a struct that has a layout.
#pragma once

#include <functional>
#include <string>

#include "trace/format/value.h"

namespace cudump {

struct ParameterMember {
  size_t parameter = 0;
  std::string path;  // such as ".in[1].data"; empty for a whole parameter
  bool is_in_array = false;

  // "parameter 2", or "parameter 0 (in[1].data)".
  std::string text() const;
};

using MemberVisitor = std::function<void(const ParameterMember&, const Value&)>;

// Of all the kernel parameters that lie in a value.
void for_each_member(const Value& value, const MemberVisitor& visit);

}  // namespace cudump
