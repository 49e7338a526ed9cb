// tests/every_function.cpp: for each function, code that makes up its arguments.
#include "codegen/emit/emit.h"

namespace cudump::codegen {
namespace {

// The bytes that a pointer must lead to when every count is one.
std::string size_behind(const Member& argument) {
  int items = 1;
  for (const char* word : {"count", "bytes"})
    if (argument.words.has(word)) items = std::max<int>(items, std::strtol(argument.words[word].c_str(), nullptr, 10));
  if (argument.type.element->shape != CType::Shape::nothing)
    return fmt::format("{} * sizeof *args.{}", items, argument.name);
  return argument.words.has("select") || argument.words.has("as") ? "sizeof(uint64_t)" : std::to_string(items);
}

std::string fill(const Member& argument) {
  const CType& type = argument.type;
  if (type.shape == CType::Shape::pointer && !type.element->is_function)
    return fmt::format("args.{0} = static_cast<decltype(args.{0})>(pointer({1})); ", argument.name,
                       size_behind(argument));
  const bool is_enum = type.declared && type.declared->kind == TypeDecl::Kind::enumeration;
  // An integer with a name of its own, such as a device, stays zero.
  const bool is_count = type.is_integer() && (type.typedefs.empty() || !type.typedefs[0].starts_with("CU"));
  return is_enum || is_count ? fmt::format("args.{0} = static_cast<decltype(args.{0})>(1); ", argument.name) : "";
}

}  // namespace

void emit_test_calls(const Model& model, Files& files) {
  std::string table;
  for (const Function& function : model.functions) {
    std::string filling;
    for (const Member& argument : function.arguments) filling += fill(argument);
    table += fmt::format(
        "  {{Fn::{0}, \"{1}\", []([[maybe_unused]] test::MakePointer pointer) -> void* {{ static Args<Fn::{0}> args; "
        "{2}return &args; }}}},\n",
        function.symbol, function.name, filling);
  }
  files["tests/every_function.cpp"] =
      source_file({"every_function.h"},
                  fmt::format("const test::AnyFunction test::every_function[function_count] = {{\n{}}};\n", table));
}

}  // namespace cudump::codegen
