#include "formatters/user/argument_key.h"

#include <algorithm>

#include "base/text.h"

namespace cudump {
namespace {

constexpr size_t longest_key = 256;

// A change of case costs half as much as any other edit.
size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  for (size_t column = 0; column < row.size(); ++column) row[column] = 2 * column;
  for (const char letter : from) {
    size_t diagonal = std::exchange(row[0], row[0] + 2);
    for (size_t column = 1; column < row.size(); ++column) {
      const char other = to[column - 1];
      const size_t change =
          static_cast<size_t>(letter != other) + static_cast<size_t>((letter | 0x20) != (other | 0x20));
      diagonal = std::exchange(row[column], std::min({diagonal + change, row[column] + 2, row[column - 1] + 2}));
    }
  }
  return row.back();
}

Result<> check_fields(const Schema& schema, const Member& member, std::span<const std::string> path) {
  if (path.empty()) return {};
  const Type* type = schema.type(member.type);
  if (!type || type->kind != Kind::structure) {
    // Only a call tells which keys a map has.
    if (has_values(member.kind)) return {};
    return fail("{} has no fields", member.name);
  }
  std::vector<std::string_view> names;
  for (const Member& field : type->fields) {
    if (field.name == path.front()) return check_fields(schema, field, path.subspan(1));
    names.push_back(field.name);
  }
  return fail("{}", unknown_name("field", path.front(), names));
}

}  // namespace

std::string unknown_name(std::string_view what, std::string_view name, const std::vector<std::string_view>& known) {
  name = name.substr(0, longest_key);
  const auto nearest =
      std::ranges::min_element(known, {}, [&](std::string_view one) { return edit_distance(name, one); });
  return fmt::format("unknown {} \"{}\"{}", what, printable(name),
                     nearest == known.end() ? "" : fmt::format("; the nearest is \"{}\"", *nearest));
}

Result<ArgumentKey> ArgumentKey::parse(std::string_view text) {
  if (text.size() > longest_key) return fail("a key has at most {} bytes", longest_key);
  // The names of export-table slots have colons of their own.
  const size_t colon = text.rfind(':');
  const std::string_view path = text.substr(colon + 1);
  const auto names = split(path, '.');
  if (colon == 0 || colon == std::string_view::npos || text[colon - 1] == ':' ||
      names.size() != static_cast<size_t>(std::ranges::count(path, '.')) + 1)
    return fail("\"{}\" is not of the form FUNCTION:ARGUMENT[.field]", printable(text));
  return ArgumentKey{std::string(text.substr(0, colon)), std::string(names.front()), {names.begin() + 1, names.end()}};
}

bool ArgumentKey::matches(const Function& candidate) const {
  return glob_matches(function, candidate.name) || glob_matches(function, candidate.family);
}

std::optional<size_t> ArgumentKey::index_in(const Function& candidate) const {
  if (!matches(candidate)) return std::nullopt;
  const auto& arguments = candidate.arguments;
  if (const auto index = parse_number(argument))
    return candidate.raw || *index < arguments.size() ? index : std::nullopt;
  const auto found = std::ranges::find(arguments, argument, &Member::name);
  return found == arguments.end() ? std::nullopt : std::optional<size_t>(found - arguments.begin());
}

Result<> ArgumentKey::check(Schemas schemas) const {
  // A slot with no name, {UUID}::24, is in no schema.
  const bool is_slot = function.starts_with('{') && function.find('-') != std::string::npos;
  if (is_slot && parse_number(argument) && fields.empty()) return {};
  std::vector<std::string_view> functions, arguments;
  std::optional<size_t> most_arguments;
  Result<> path;
  for (const Schema* schema : schemas) {
    for (const Function& candidate : schema->functions) {
      functions.insert(functions.end(), {candidate.family, candidate.name});
      if (!matches(candidate)) continue;
      most_arguments = std::max(most_arguments.value_or(0), candidate.arguments.size());
      for (const Member& member : candidate.arguments) arguments.push_back(member.name);
      const auto index = index_in(candidate);
      if (!index || *index >= candidate.arguments.size()) continue;
      path = check_fields(*schema, candidate.arguments[*index], fields);
      if (path) return {};
    }
  }
  if (!path) return path;
  if (!most_arguments) return fail("{}", unknown_name("function", function, functions));
  if (parse_number(argument))
    return fail("{} has no argument {}: it has {}, counted from 0", printable(function), argument, *most_arguments);
  return fail("{}: {}", printable(function), unknown_name("argument", argument, arguments));
}

}  // namespace cudump
