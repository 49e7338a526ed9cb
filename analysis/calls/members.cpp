#include "analysis/calls/members.h"

#include <fmt/format.h>

#include "base/text.h"

namespace cudump {
namespace {

void visit_members(const Value& value, const ParameterMember& member, const MemberVisitor& visit) {
  if (!has_body(value.kind)) return visit(member, value);
  for_each_entry(value, [&](const Value& name, const Value& field) {
    visit_members(field, {member.parameter, fmt::format("{}.{}", member.path, name.body), member.is_in_array}, visit);
  });
  if (value.kind != Kind::list) return;
  size_t index = 0;
  for_each_child(value, [&](const Value& item) {
    visit_members(item, {member.parameter, fmt::format("{}[{}]", member.path, index), true}, visit);
    ++index;
  });
}

}  // namespace

std::string ParameterMember::text() const {
  if (path.empty()) return fmt::format("parameter {}", parameter);
  return fmt::format("parameter {} ({})", parameter, printable(path.substr(path.starts_with('.') ? 1 : 0)));
}

void for_each_member(const Value& value, const MemberVisitor& visit) {
  if (value.kind != Kind::parameters) {
    for_each_field(value, [&](uint8_t /*index*/, const Value& field) { for_each_member(field, visit); });
    for_each_child(value, [&](const Value& child) { for_each_member(child, visit); });
    return;
  }
  size_t index = 0;
  for_each_child(value.items(), [&](const Value& parameter) {
    visit_members(parameter, {index}, visit);
    ++index;
  });
}

}  // namespace cudump
