// api/display.h and api/display.cpp: a Display for every enum, struct and handle.
#include "codegen/emit/emit.h"
#include "codegen/emit/emit_value.h"

namespace cudump::codegen {

void emit_display(const Model& model, Files& files) {
  const ValueEmitter emitter(model, false);
  std::string declarations, definitions;
  for (const TypeDecl& type : model.types) {
    if (type.spelling.empty()) continue;
    declarations += fmt::format("template <> inline constexpr TypeId type_id<{}> = {};\n", type.spelling, type.id);
    if (type.words.has("by_hand")) continue;
    if (type.kind != TypeDecl::Kind::structure) {
      declarations += fmt::format("template <> struct Display<{0}> : DisplayAs<Kind::{1}, {0}> {{}};\n", type.spelling,
                                  type.kind == TypeDecl::Kind::handle ? "handle" : "enumeration");
      continue;
    }
    // `tag` says which member is live, for a union whose tag lies outside it.
    declarations += fmt::format(
        "template <> struct Display<{0}> {{ static void write(ValueWriter& out, const {0}& value, uint64_t tag = "
        "no_tag); }};\n",
        type.spelling);
    definitions += fmt::format(
        "void Display<{0}>::write(ValueWriter& out, const {0}& value, [[maybe_unused]] uint64_t tag) {{\n{1}\n}}\n\n",
        type.spelling, emitter.structure(type, "value", nullptr));
  }
  files["api/display.h"] = "#pragma once\n" + source_file({"api/headers.h", "formatters/display.h"}, declarations);
  files["api/display.cpp"] = source_file({"formatters/by_hand.h"}, definitions);
}

}  // namespace cudump::codegen
