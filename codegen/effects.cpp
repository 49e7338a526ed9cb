#include "codegen/effects.h"

#include <algorithm>

namespace cudump::codegen {
namespace {

// Each verb, and its operands. docs/annotations.md says what they mean.
const std::map<std::string, std::string> verbs{
    {"looks_up", "name"},
};

bool leads_to_member(const std::vector<Member>& members, const std::string& path) {
  const size_t dot = path.find('.');
  const Member* member = find_member(members, path.substr(0, dot));
  if (!member || dot == std::string::npos) return member != nullptr;
  const CType* type = &member->type;
  while (type->element) type = type->element.get();
  return type->declared && leads_to_member(type->declared->fields, path.substr(dot + 1));
}

}  // namespace

void add_effect(std::vector<Effect>& effects, Effect effect, const std::vector<Member>& members,
                const std::string& owner) {
  const Place place = effect.operands.place;
  const auto verb = verbs.find(effect.verb);
  if (verb == verbs.end()) throw AnnotationError(place, "there is no effect " + effect.verb);
  const std::vector<std::string> allowed = split(verb->second, ' ');
  Words settled{{}, place};
  for (auto [key, value] : effect.operands.values) {
    if (std::find(allowed.begin(), allowed.end(), key) == allowed.end())
      throw AnnotationError(place, fmt::format("{} takes {}, not {}", effect.verb, verb->second, key));
    // A word on its own is a switch, and the value of kind= is a word too. The rest name members, or are numbers.
    if (value.empty() || key == "kind") {
      settled.values[key] = value.empty() ? "yes" : value;
      continue;
    }
    const bool optional = value.ends_with('?');
    if (optional) value.pop_back();
    for (const std::string& path : split(value, '|'))
      if (std::isdigit(static_cast<unsigned char>(path[0])) || leads_to_member(members, path))
        settled.values.try_emplace(key, path);
    if (settled.has(key) || optional) continue;
    if (place.lenient) return;
    throw AnnotationError(place, fmt::format("{} has no argument or field {}", owner, value));
  }
  effects.push_back({effect.verb, settled});
}

}  // namespace cudump::codegen
