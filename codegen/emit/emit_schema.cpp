// schema.json, and schema.cpp which holds the same text. optional_schema.* are those two with the optional APIs added.

#include "base/json.h"
#include "codegen/emit/emit.h"
#include "codegen/emit/emit_value.h"
#include "trace/effects/words.h"

namespace cudump::codegen {
namespace {

using Shape = CType::Shape;

std::string kind_of(const TypeDecl& type) {
  return type.kind == TypeDecl::Kind::handle      ? "handle"
         : type.kind == TypeDecl::Kind::structure ? "structure"
                                                  : "enumeration";
}

struct Held {
  std::string kind;  // empty for unsigned_int
  const TypeDecl* type = nullptr;
};

Held held_by(const Model& model, const CType& type, const Words& words) {
  const auto* alias = words.has("number") ? nullptr : model.words_of_typedef(type);
  const bool leads_on = type.shape == Shape::array || ValueEmitter(model, false).follows(type, words.without({"with"}));
  if (words.has("varies")) return {"varying"};
  if (words.has("select") || words.has("opaque") || words.has("reserved")) return {"opaque"};
  if (leads_on && type.element->shape == Shape::character) return {"string"};
  if (leads_on && type.element->shape != Shape::nothing)
    return held_by(model, *type.element, words.without({"in", "out", "inout", "count"}));
  if (words.has("flags")) return {"flags", model.find_type(words["flags"])};
  if (words.has("enum")) return {"enumeration", model.find_type(words["enum"])};
  if (words.has("handle")) return {"handle", model.find_type(words["handle"])};
  if (words.has("device") || (alias && alias->second.has("device"))) return {"device_pointer"};
  if (alias && alias->second.has("handle")) return {"handle", model.find_type(alias->first)};
  if (type.declared) return {kind_of(*type.declared), type.declared};
  if (type.shape == Shape::pointer || words.has("address")) return {"host_pointer"};
  if (type.shape == Shape::float32) return {"float32"};
  if (type.shape == Shape::float64) return {"float64"};
  return {type.shape == Shape::signed_int ? "signed_int" : ""};
}

// A result has no name.
void write_member(JsonWriter& json, const Model& model, const Member& member, bool is_result = false) {
  const Held held =
      is_result && member.type.spelling == "void" ? Held{"null"} : held_by(model, member.type, member.words);
  json.open('{');
  if (!is_result) json.fields("name", member.name);
  if (!held.kind.empty()) json.fields("kind", held.kind);
  if (held.type) json.fields("type", held.type->id);
  if (member.words.has("out") || member.words.has("inout")) json.fields("output", true);
  if (const std::string when = member.words.has("out") && member.words.has("when") ? member.words["when"] : "";
      when.find(':') != std::string::npos)
    json.fields("written_when", when.substr(when.starts_with('*') ? 1 : 0));
  json.close('}');
}

void write_members(JsonWriter& json, const Model& model, const char* key, const std::vector<Member>& members,
                   const std::vector<Effect>& effects) {
  if (!members.empty()) json.key(key).list(members, [&](const Member& member) { write_member(json, model, member); });
  if (effects.empty()) return;
  json.key("effects").list(effects, [&](const Effect& effect) {
    json.open('{');
    json.fields("verb", effect.verb);
    for (const auto& [name, operand] : effect.operands.values) json.fields(name, operand);
    json.close('}');
  });
}

void write_type(JsonWriter& json, const Model& model, const TypeDecl& type) {
  json.open('{');
  json.fields("name", type.name, "kind", kind_of(type));
  if (type.words.has("handle")) json.fields("noun", type.words["handle"]);
  if (type.choice_mask != 0) json.fields("choice_mask", type.choice_mask);
  if (!type.enumerators.empty())
    json.key("enumerators").list(type.enumerators, [&](const Enumerator& each) {
      json.open('[');
      json.value(each.name);
      json.value(each.value);
      json.close(']');
    });
  write_members(json, model, "fields", type.fields, type.effects);
  json.close('}');
}

void write_function(JsonWriter& json, const Model& model, const Function& function) {
  json.open('{');
  json.fields("name", function.name, "family", function.family, "api", function.api->name);
  write_member(json.key("result"), model, function.result, true);
  if (function.is_sampled) json.fields("sampled", true);
  if (function.per_thread_stream()) json.fields("per_thread_stream", true);
  write_members(json, model, "arguments", function.arguments, function.effects);
  json.close('}');
}

std::string schema_text(const std::vector<const Model*>& models) {
  const Model& core = *models.front();
  const auto version = core.macros.find(core.apis.front().version_macro);
  std::string text;
  JsonWriter json(text);
  json.open('{');
  json.fields("header_version", version == core.macros.end() ? 0 : version->second, "edition", effects_edition);
  json.key("types").list(models, [&](const Model* model) {
    for (const TypeDecl& type : model->types) write_type(json, *model, type);
  });
  json.key("functions").list(models, [&](const Model* model) {
    for (const Function& function : model->functions) write_function(json, *model, function);
  });
  json.close('}');
  return text;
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
  files["schema.cpp"] = source_file({"string_view"}, text_function("built_in_schema_text", text));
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
  files["optional_schema.cpp"] =
      source_file({"string_view"}, text_function("full_schema_text", text) + text_function("built_api_names", built) +
                                       text_function("left_out_api_names", left_out));
}

}  // namespace cudump::codegen
