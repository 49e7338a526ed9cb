#include "trace/format/schema.h"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "base/json_reader.h"
#include "base/text.h"

namespace cudump {
namespace {

constexpr int max_json_nesting = 16;

// Names are printed as they are later on, and a schema is only as trusty as the trace that it came in.
std::string parse_name(JsonReader& json) { return printable(json.text()); }

Kind parse_kind(JsonReader& json) {
  static const std::map<std::string_view, Kind> kinds{{"null", Kind::null},
                                                      {"signed_int", Kind::signed_int},
                                                      {"float32", Kind::float32},
                                                      {"float64", Kind::float64},
                                                      {"host_pointer", Kind::host_pointer},
                                                      {"device_pointer", Kind::device_pointer},
                                                      {"enumeration", Kind::enumeration},
                                                      {"flags", Kind::flags},
                                                      {"handle", Kind::handle},
                                                      {"structure", Kind::structure},
                                                      {"string", Kind::string},
                                                      {"opaque", Kind::opaque},
                                                      {"varying", Kind::varying}};
  const auto found = kinds.find(json.text());
  return found == kinds.end() ? Kind::unsigned_int : found->second;
}

template <class Parse>
auto parse_list(JsonReader& json, Parse parse) {
  std::vector<decltype(parse(json))> list;
  json.for_each_item([&] { list.push_back(parse(json)); });
  return list;
}

Member parse_member(JsonReader& json) {
  Member member;
  json.for_each_field([&](std::string_view key) {
    if (key == "name") member.name = parse_name(json);
    if (key == "kind") member.kind = parse_kind(json);
    if (key == "type") member.type = static_cast<TypeId>(json.integer());
    if (key == "output") member.output = json.boolean();
    if (key == "written_when") member.written_when = parse_name(json);
  });
  return member;
}

Effect parse_effect(JsonReader& json) {
  Effect effect;
  json.for_each_field([&](std::string_view key) {
    if (key == "verb")
      effect.verb = parse_name(json);
    else
      effect.operands.emplace_back(key, parse_name(json));
  });
  return effect;
}

Enumerator parse_enumerator(JsonReader& json) {
  Enumerator enumerator;
  size_t count = 0;
  json.for_each_item([&] {
    if (count == 0) enumerator.name = parse_name(json);
    if (count == 1) enumerator.value = json.integer();
    ++count;
  });
  if (count < 2) json.refuse("an enumerator has no value");
  return enumerator;
}

Type parse_type(JsonReader& json) {
  Type type{.kind = Kind::unsigned_int};
  json.for_each_field([&](std::string_view key) {
    if (key == "name") type.name = parse_name(json);
    if (key == "kind") type.kind = parse_kind(json);
    if (key == "noun") type.noun = parse_name(json);
    if (key == "enumerators") type.enumerators = parse_list(json, parse_enumerator);
    if (key == "choice_mask") type.choice_mask = json.integer();
    if (key == "fields") type.fields = parse_list(json, parse_member);
    if (key == "effects") type.effects = parse_list(json, parse_effect);
  });
  return type;
}

void sum_up_effects(Function& function) {
  function.opens_range = function.effect("opens_range") != nullptr;
  function.closes_range = function.effect("closes_range") != nullptr;
  function.has_outputs = std::ranges::any_of(function.arguments, &Member::output);
  function.hands_out = function.effect("creates") || function.effect("allocates");
  for (const char* verb : {"creates", "allocates", "destroys", "frees", "aliases", "includes"})
    function.may_change_objects |= function.effect(verb) != nullptr;
}

template <class Described>
void copy_effects(const std::vector<Described>& from, std::vector<Described>& into) {
  std::unordered_map<std::string_view, const std::vector<Effect>*> by_name;
  for (const Described& each : from) by_name[each.name] = &each.effects;
  for (Described& each : into)
    if (const auto found = by_name.find(each.name); found != by_name.end()) each.effects = *found->second;
}

Function parse_function(JsonReader& json) {
  Function function;
  std::optional<Member> result;
  json.for_each_field([&](std::string_view key) {
    if (key == "name") function.name = parse_name(json);
    if (key == "family") function.family = parse_name(json);
    if (key == "api") function.api = parse_name(json);
    if (key == "per_thread_stream") function.per_thread_stream = json.boolean();
    if (key == "sampled") function.is_sampled = json.boolean();
    if (key == "result") result = parse_member(json);
    if (key == "arguments") function.arguments = parse_list(json, parse_member);
    if (key == "effects") function.effects = parse_list(json, parse_effect);
  });
  if (!result) json.refuse("a function has no result");
  function.result = result.value_or(Member{});
  sum_up_effects(function);
  return function;
}

template <class List, class Match>
const typename List::value_type* first(const List& list, Match match) {
  const auto found = std::find_if(list.begin(), list.end(), match);
  return found == list.end() ? nullptr : &*found;
}

}  // namespace

Result<Schema> Schema::parse(std::string_view text) {
  JsonReader json(text, max_json_nesting);
  Schema schema;
  json.for_each_field([&](std::string_view key) {
    if (key == "header_version") schema.header_version = static_cast<int>(json.integer());
    if (key == "types") schema.types = parse_list(json, parse_type);
    if (key == "functions") schema.functions = parse_list(json, parse_function);
    if (key == "edition") schema.edition = static_cast<int>(json.integer());
  });
  if (const Result<> read = json.finish(); !read) return fail("the schema is not valid: {}", read.error());
  return schema;
}

std::shared_ptr<const Schema> built_in_schema() {
  // Never destroyed: in the tracer, calls come from destructors at exit.
  static const Schema* const schema = new Schema(Schema::parse(built_in_schema_text()).value());
  return {std::shared_ptr<const void>(), schema};
}

void Schema::take_effects_from(const Schema& newer) {
  copy_effects(newer.types, types);
  copy_effects(newer.functions, functions);
  std::ranges::for_each(functions, sum_up_effects);
  edition = newer.edition;
}

std::string_view Effect::operand(std::string_view key) const {
  const auto* found = first(operands, [&](const auto& operand) { return operand.first == key; });
  return found ? found->second : std::string_view();
}

const Enumerator* Type::enumerator(uint64_t value) const {
  return first(enumerators, [&](const Enumerator& each) { return each.value == value; });
}

const Effect* Function::effect(std::string_view verb) const {
  return first(effects, [&](const Effect& each) { return each.verb == verb; });
}

std::optional<TypeId> Schema::find_type(std::string_view name) const {
  const Type* found = first(types, [&](const Type& each) { return each.name == name; });
  return found ? std::optional(static_cast<TypeId>(found - types.data())) : std::nullopt;
}

const Function* Schema::find_function(std::string_view name) const {
  return first(functions, [&](const Function& each) { return each.name == name; });
}

}  // namespace cudump
