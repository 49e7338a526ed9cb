#include "trace/format/schema.h"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <unordered_map>

#include "base/text.h"

namespace cudump {
namespace {

using nlohmann::json;

constexpr int max_json_nesting = 16;

// A tree of the whole schema would be a reader's largest use of memory, so its types and functions are parsed one by
// one.
struct Outline {
  std::string text;  // with an index in place of each of them
  std::vector<std::string_view> items;
};

// Nothing if it is nested too deeply.
std::optional<Outline> outline_of(std::string_view text) {
  constexpr int depth_of_lists = 2;
  Outline outline;
  int depth = 0;
  bool in_string = false;
  size_t taken = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    at += in_string && letter == '\\';
    in_string ^= letter == '"';
    const int step = in_string ? 0 : (letter == '[' || letter == '{') - (letter == ']' || letter == '}');
    if (step > 0 && depth == depth_of_lists) {
      outline.text += text.substr(taken, at - taken);
      outline.text += std::to_string(outline.items.size());
      taken = at;
    }
    depth += step;
    if (depth > max_json_nesting) return std::nullopt;
    if (step < 0 && depth == depth_of_lists) {
      outline.items.push_back(text.substr(taken, at + 1 - taken));
      taken = at + 1;
    }
  }
  outline.text += text.substr(taken);
  return outline;
}

// Names are printed as they are later on, and a schema is only as trusty as the trace that it came in.
std::string name_in(const json& object, const char* key) { return printable(object.value(key, "")); }

// Throws for any other value. The library would convert a float, whatever its size.
uint64_t integer_of(const json& number) {
  return number.is_number_unsigned() ? number.get<uint64_t>() : number.get_ref<const json::number_integer_t&>();
}

template <class Integer>
Integer integer_in(const json& object, const char* key, Integer otherwise) {
  return object.contains(key) ? static_cast<Integer>(integer_of(object.at(key))) : otherwise;
}

Kind kind_in(const json& object) {
  static const std::map<std::string, Kind> kinds{{"null", Kind::null},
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
  const auto found = kinds.find(object.value("kind", ""));
  return found == kinds.end() ? Kind::unsigned_int : found->second;
}

template <class Parse>
auto list_in(const json& object, const char* key, Parse parse) {
  std::vector<decltype(parse(object))> list;
  const auto found = object.find(key);
  if (found == object.end()) return list;
  list.reserve(found->size());
  for (const json& item : *found) list.push_back(parse(item));
  return list;
}

Member parse_member(const json& member) {
  return {name_in(member, "name"), kind_in(member), integer_in(member, "type", no_type), member.value("output", false),
          name_in(member, "written_when")};
}

Effect parse_effect(const json& effect) {
  Effect parsed{name_in(effect, "verb"), {}};
  parsed.operands.reserve(effect.size() - effect.count("verb"));
  for (const auto& [key, value] : effect.items())
    if (key != "verb") parsed.operands.emplace_back(key, printable(value.get<std::string>()));
  return parsed;
}

Enumerator parse_enumerator(const json& pair) {
  return {printable(pair.at(0).get<std::string>()), integer_of(pair.at(1))};
}

Type parse_type(const json& type) {
  return {name_in(type, "name"),
          kind_in(type),
          name_in(type, "noun"),
          list_in(type, "enumerators", parse_enumerator),
          integer_in(type, "choice_mask", uint64_t{0}),
          list_in(type, "fields", parse_member),
          list_in(type, "effects", parse_effect)};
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

Function parse_function(const json& function) {
  Function parsed{name_in(function, "name"),
                  name_in(function, "family"),
                  name_in(function, "api"),
                  function.value("per_thread_stream", false),
                  false,
                  parse_member(function.at("result")),
                  list_in(function, "arguments", parse_member),
                  list_in(function, "effects", parse_effect),
                  function.value("sampled", false)};
  sum_up_effects(parsed);
  return parsed;
}

template <class List, class Match>
const typename List::value_type* first(const List& list, Match match) {
  const auto found = std::find_if(list.begin(), list.end(), match);
  return found == list.end() ? nullptr : &*found;
}

}  // namespace

Result<Schema> Schema::parse(std::string_view text) {
  const std::optional<Outline> outline = outline_of(text);
  if (!outline) return fail("the schema is not valid: it is nested too deeply");
  try {
    const json schema = json::parse(outline->text);
    const auto item = [&](const json& index) { return json::parse(outline->items.at(integer_of(index))); };
    return Schema{integer_in(schema, "header_version", 0),
                  list_in(schema, "types", [&](const json& index) { return parse_type(item(index)); }),
                  list_in(schema, "functions", [&](const json& index) { return parse_function(item(index)); }),
                  integer_in(schema, "edition", 1)};
  } catch (const std::exception& error) {
    return fail("the schema is not valid: {}", printable(error.what()));
  }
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
