// unclassified.txt: the pointers, union members and flags that no annotation explains.
#include "codegen/emit/emit.h"

namespace cudump::codegen {
namespace {

std::string what_is_missing(const Model& model, const Member& member) {
  const Words& words = member.words;
  if (words.has("never") || words.has("reserved")) return "";
  if (member.in_union && !words.has("when") && !words.has("otherwise")) return "union member";
  const CType* type = &member.type;
  const bool explained = !words.without({"when", "otherwise"}).empty();
  if (type->shape == CType::Shape::array) type = type->element.get();
  if (type->shape == CType::Shape::pointer && !explained && !type->element->is_function &&
      !model.words_of_typedef(*type))
    return "pointer";
  if (type->element) type = type->element.get();
  const bool named_flags = member.name.ends_with("flags") || member.name.ends_with("Flags");
  const bool typed =
      words.has("flags") || words.has("enum") || words.has("number") || words.has("select") || words.has("with");
  return named_flags && type->is_integer() && !typed ? "flags" : "";
}

void collect_structs(const CType& type, std::set<size_t>& reached) {
  if (type.element) collect_structs(*type.element, reached);
  if (!type.declared || type.declared->words.has("by_hand") || !reached.insert(type.declared->id).second) return;
  for (const Member& field : type.declared->fields)
    if (!field.words.has("never") && !field.words.has("opaque")) collect_structs(field.type, reached);
}

}  // namespace

void emit_report(const Model& model, Files& files) {
  std::string& report = files["unclassified.txt"];
  std::set<size_t> reported;
  for (const Api& api : model.apis) {
    const auto check = [&](const std::string& owner, const Member& member) {
      if (const std::string missing = what_is_missing(model, member); !missing.empty())
        report += fmt::format("{}: {} {}: {}\n", api.name, missing, owner, member.declaration);
    };
    std::set<size_t> reached;
    for (const Function& function : model.functions) {
      if (function.api != &api) continue;
      for (const Member& argument : function.arguments) {
        check(function.name, argument);
        collect_structs(argument.type, reached);
      }
    }
    // Structs that only callbacks and untyped pointers lead to count for the first API.
    for (const auto& [name, type] : model.typedefs)
      if (!model.core && &api == &model.apis.front() && name.starts_with("CU")) collect_structs(type, reached);
    for (const TypeDecl& type : model.types)
      if (reached.contains(type.id) && reported.insert(type.id).second)
        for (const Member& field : type.fields) check(type.name, field);
  }
}

}  // namespace cudump::codegen
