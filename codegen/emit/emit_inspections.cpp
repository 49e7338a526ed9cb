// api/inspections.cpp: the formatters' statements once more, for the Inspector of dump/memcheck/ to run.
#include "codegen/emit/emit.h"
#include "codegen/emit/emit_value.h"

namespace cudump::codegen {
namespace {

const char* role_of(const Function& function, const CType& type, const Words& words) {
  if (words.has("always")) return "always_output";
  if (function.api->believed) return "believed";
  const bool is_writable_struct = type.shape == CType::Shape::pointer && !type.element->is_const &&
                                  type.element->declared && type.element->declared->kind == TypeDecl::Kind::structure;
  return is_writable_struct && words.has("in") && !words.has("count") ? "may_be_output" : "plain";
}

std::string inspect_argument(const Model& model, const Function& function, size_t index, const Words& words) {
  const Member& argument = function.arguments[index];
  const Scope scope{function.arguments, "args."};
  const std::string code = "args." + argument.name;
  const auto condition = [&](const char* word) {
    return words.has(word) ? translate_condition(model, words[word], scope, words.place) : "true";
  };
  const std::string visit = words.has("inout")
                                ? fmt::format("out.in_out({0}, {0}_before, {1});", code, condition("in_if"))
                                : ValueEmitter(model, function.api->believed).value(argument.type, code, words, scope);
  return fmt::format("  if ({}) {{ out.argument({}, Inspector::Role::{}); {} }}\n", condition("when"), index,
                     role_of(function, argument.type, words), visit);
}

std::string inspect_function(const Model& model, const Function& function) {
  // The counts of other arguments may depend on what an inout one holds, so those go first.
  std::string first, rest;
  for (size_t index = 0; index < function.arguments.size(); ++index) {
    const Words& annotated = function.arguments[index].words;
    (annotated.has("inout") ? first : rest) +=
        or_unannotated(annotated, [&](const Words& words) { return inspect_argument(model, function, index, words); });
  }
  return fmt::format(
      "static void inspect_{0}([[maybe_unused]] Inspector& out, void* frame) {{\n"
      "  [[maybe_unused]] auto& args = *static_cast<Args<Fn::{0}>*>(frame);\n{1}{2}}}\n\n",
      function.symbol, first, rest);
}

}  // namespace

void emit_inspections(const Model& model, Files& files) {
  std::string declarations, definitions, table;
  for (const TypeDecl& type : model.types) {
    if (type.spelling.empty() || type.words.has("by_hand") || type.kind != TypeDecl::Kind::structure) continue;
    declarations += fmt::format(
        "template <> struct Display<{0}> {{ static void write(Inspector&, const {0}&, uint64_t tag = no_tag); }};\n",
        type.spelling);
    definitions += fmt::format(
        "void Display<{0}>::write(Inspector& out, const {0}& value, [[maybe_unused]] uint64_t tag) {{\n{1}\n}}\n\n",
        type.spelling, ValueEmitter(model, false).structure(type, "value", nullptr));
  }
  for (const Function& function : model.functions) {
    definitions += inspect_function(model, function);
    table += fmt::format("  inspect_{},\n", function.symbol);
  }
  files["api/inspections.cpp"] = source_file(
      {"api/functions.h", "dump/memcheck/inspector.h", "formatters/by_hand.h"},
      fmt::format("namespace memcheck {{\n\n{}\n{}void (*const inspections[])(Inspector&, void*) = {{\n{}}};\n\n}}",
                  declarations, definitions, table));
}

}  // namespace cudump::codegen
