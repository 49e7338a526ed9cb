#include <optional>

#include "base/text.h"
#include "codegen/fill_model.h"
#include "trace/effects/words.h"

namespace cudump::codegen {
namespace {

bool leads_to_member(const std::vector<Member>& members, const std::string& path) {
  const size_t dot = path.find('.');
  const Member* member = find_member(members, path.substr(0, dot));
  if (!member || dot == std::string::npos) return member != nullptr;
  const CType* type = &member->type;
  while (type->element) type = type->element.get();
  return type->declared && leads_to_member(type->declared->fields, path.substr(dot + 1));
}

std::optional<std::string> first_member(const std::vector<Member>& members, const std::string& alternatives) {
  for (const std::string& path : split(alternatives, '|'))
    if (path.find_first_not_of("0123456789") == std::string::npos || path == "returns" ||
        leads_to_member(members, path))
      return path;
  return std::nullopt;
}

std::optional<uint64_t> value_of(const Model& model, const std::string& constant) {
  for (const TypeDecl& type : model.types)
    for (const Enumerator& each : type.enumerators)
      if (each.name == constant) return each.value;
  const auto macro = model.macros.find(constant);
  return macro == model.macros.end() ? std::nullopt : std::optional(macro->second);
}

// The vocabulary is the same for every header, so these mistakes are never passed over.
void check_words(const Effect& effect) {
  const Place place{effect.operands.place.file, effect.operands.place.line};
  const std::optional<Verb> verb = verb_named(effect.verb);
  if (!verb) throw AnnotationError(place, "there is no effect " + effect.verb);
  const Grammar& grammar = verb_grammars[static_cast<size_t>(*verb)];
  const std::string operands = fmt::format("{} {} when", grammar.needed, grammar.optional);
  const std::string switches = fmt::format("{} each", grammar.switches);
  for (const auto& [key, value] : effect.operands.values)
    if (!lists(value.empty() ? switches : operands, ' ', key))
      throw AnnotationError(place,
                            fmt::format("{} has no {} {}", effect.verb, value.empty() ? "switch" : "operand", key));
  for (const std::string& key : split(grammar.needed, ' '))
    if (!effect.operands.has(key)) throw AnnotationError(place, fmt::format("{} needs {}=", effect.verb, key));
  if (!effect.operands.has("kind")) return;
  for (const std::string& kind : split(effect.operands["kind"], '|'))
    if (!lists(grammar.kinds, ' ', kind))
      throw AnnotationError(place, fmt::format("the kinds of {} are {}, not {}", effect.verb, grammar.kinds, kind));
}

// "type:A|B" or "flags&A", with numbers for the constants. Nothing if this header lacks the member or every constant.
std::optional<std::string> settle_condition(const Model& model, const std::vector<Member>& members,
                                            const Words& words) {
  const std::string& text = words["when"];
  const size_t sign = text.find_first_of(":&");
  if (sign == std::string::npos) throw AnnotationError(words.place, "when= takes MEMBER:CONSTANT or MEMBER&FLAG");
  std::string numbers;
  for (const std::string& constant : split(text.substr(sign + 1), '|')) {
    if (const auto value = value_of(model, constant))
      numbers += fmt::format("{}{}", numbers.empty() ? text[sign] : '|', *value);
    else if (!words.place.lenient)
      throw AnnotationError(words.place, "there is no constant " + constant);
  }
  const auto path = first_member(members, text.substr(0, sign));
  return path && !numbers.empty() ? std::optional(*path + numbers) : std::nullopt;
}

}  // namespace

void add_effect(const Model& model, std::vector<Effect>& effects, const Effect& effect,
                const std::vector<Member>& members, const std::string& owner) {
  check_words(effect);
  const Place& place = effect.operands.place;
  Words settled{{}, place};
  for (auto [key, value] : effect.operands.values) {
    if (value.empty() || key == "kind") {
      settled.values[key] = value.empty() ? "yes" : value;
      continue;
    }
    const bool optional = value.ends_with('?');
    if (optional) value.pop_back();
    if (const auto path =
            key == "when" ? settle_condition(model, members, effect.operands) : first_member(members, value)) {
      settled.values[key] = *path;
      if (optional) settled.values["optional"] += (settled.values["optional"].empty() ? "" : "|") + key;
    } else if (!optional) {
      if (place.lenient) return;
      throw AnnotationError(place, fmt::format("{} has no argument or field {}", owner, value));
    }
  }
  effects.push_back({effect.verb, settled});
}

}  // namespace cudump::codegen
