// schema.json, and schema.cpp which holds the same text. optional_schema.* are those two with the optional APIs added.
#include <nlohmann/json.hpp>

#include "codegen/emit.h"
#include "codegen/emit_value.h"

namespace cudump::codegen {
namespace {

using Json = nlohmann::ordered_json;
using Shape = CType::Shape;

std::string kind_of(const TypeDecl& type) {
  return type.kind == TypeDecl::Kind::handle      ? "handle"
         : type.kind == TypeDecl::Kind::structure ? "structure"
                                                  : "enumeration";
}

void describe_type(const Model& model, const CType& type, const Words& words, Json& json) {
  const auto* alias = words.has("number") ? nullptr : model.words_of_typedef(type);
  const auto set = [&](const std::string& kind, const TypeDecl* declared = nullptr) {
    json["kind"] = kind;
    if (declared) json["type"] = declared->id;
  };
  const bool leads_on = type.shape == Shape::array || ValueEmitter(model, false).follows(type, words.without({"with"}));
  if (words.has("varies")) return set("varying");
  if (words.has("select") || words.has("opaque") || words.has("reserved")) return set("opaque");
  if (leads_on && type.element->shape == Shape::character) return set("string");
  if (leads_on && type.element->shape != Shape::nothing)
    return describe_type(model, *type.element, words.without({"in", "out", "inout", "count"}), json);
  if (words.has("flags")) return set("flags", model.find_type(words["flags"]));
  if (words.has("enum")) return set("enumeration", model.find_type(words["enum"]));
  if (words.has("handle")) return set("handle", model.find_type(words["handle"]));
  if (words.has("device") || (alias && alias->second.has("device"))) return set("device_pointer");
  if (alias && alias->second.has("handle")) return set("handle", model.find_type(alias->first));
  if (type.declared) return set(kind_of(*type.declared), type.declared);
  if (type.shape == Shape::pointer || words.has("address")) return set("host_pointer");
  if (type.shape == Shape::float32) return set("float32");
  if (type.shape == Shape::float64) return set("float64");
  if (type.shape == Shape::signed_int) set("signed_int");
}

Json describe(const Model& model, const Member& member) {
  Json json{{"name", member.name}};
  describe_type(model, member.type, member.words, json);
  if (member.words.has("out") || member.words.has("inout")) json["output"] = true;
  return json;
}

void add_members(const Model& model, Json& json, const char* key, const std::vector<Member>& members,
                 const std::vector<Effect>& effects) {
  for (const Member& member : members) json[key].push_back(describe(model, member));
  for (const Effect& effect : effects) {
    Json described{{"verb", effect.verb}};
    for (const auto& [name, operand] : effect.operands.values) described[name] = operand;
    json["effects"].push_back(described);
  }
}

Json describe(const Model& model, const TypeDecl& type) {
  Json json{{"name", type.name}, {"kind", kind_of(type)}};
  if (type.words.has("handle")) json["noun"] = type.words["handle"];
  if (type.choice_mask != 0) json["choice_mask"] = type.choice_mask;
  for (const Enumerator& each : type.enumerators) json["enumerators"].push_back({each.name, each.value});
  add_members(model, json, "fields", type.fields, type.effects);
  return json;
}

Json describe(const Model& model, const Function& function) {
  Json json{{"name", function.name},
            {"family", function.family},
            {"api", function.api->name},
            {"result", describe(model, function.result)}};
  if (function.result.type.spelling == "void") json["result"]["kind"] = "null";
  json["result"].erase("name");
  if (function.per_thread_stream()) json["per_thread_stream"] = true;
  add_members(model, json, "arguments", function.arguments, function.effects);
  return json;
}

std::string schema_text(const std::vector<const Model*>& models) {
  const Model& core = *models.front();
  const auto version = core.macros.find(core.apis.front().version_macro);
  Json schema{{"header_version", version == core.macros.end() ? 0 : version->second}};
  for (const Model* model : models) {
    for (const TypeDecl& type : model->types) schema["types"].push_back(describe(*model, type));
    for (const Function& function : model->functions) schema["functions"].push_back(describe(*model, function));
  }
  return schema.dump();
}

std::string text_function(const std::string& name, const std::string& text) {
  return fmt::format(
      "std::string_view {}() {{\n  static constexpr char text[] = R\"json({})json\";\n"
      "  return {{text, sizeof text - 1}};\n}}\n",
      name, text);
}

}  // namespace

void emit_schema(const Model& model, Files& files) {
  const std::string text = files["schema.json"] = schema_text({&model});
  files["schema.cpp"] = source_file({"trace/schema.h"}, text_function("built_in_schema_text", text));
}

void emit_full_schema(const Model& core, const std::deque<Model>& optional, const std::string& left_out, Files& files) {
  std::vector<const Model*> models{&core};
  models.reserve(1 + optional.size());
  std::string built;
  for (const Model& model : optional) {
    models.push_back(&model);
    built += model.apis.front().name + " ";
  }
  const std::string text = files["optional_schema.json"] = schema_text(models);
  files["optional_schema.cpp"] = source_file(
      {"trace/optional_apis.h"}, text_function("full_schema_text", text) + text_function("built_api_names", built) +
                                     text_function("left_out_api_names", left_out));
}

}  // namespace cudump::codegen
