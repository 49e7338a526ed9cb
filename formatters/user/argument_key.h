#pragma once

#include <span>

#include "trace/format/schema.h"

namespace cudump {

using Schemas = std::span<const Schema* const>;

// Names a value in calls: FUNCTION:ARGUMENT[.field...].
struct ArgumentKey {
  std::string function;  // a glob, for the exact name or the family
  std::string argument;  // a name, or an index from 0
  std::vector<std::string> fields;

  static Result<ArgumentKey> parse(std::string_view text);

  bool matches(const Function& candidate) const;
  // Nothing if the function does not match or lacks the argument. A raw function has any index.
  std::optional<size_t> index_in(const Function& candidate) const;
  // Fails, with the nearest name, unless it names something in one of the schemas.
  Result<> check(Schemas schemas) const;
};

// `unknown WHAT "NAME"; the nearest is "..."`
std::string unknown_name(std::string_view what, std::string_view name, const std::vector<std::string_view>& known);

}  // namespace cudump
