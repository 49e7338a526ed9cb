// api/arguments_N.cpp: a formatter for each argument, keyed by function and index; and the table of them.
#include "codegen/emit.h"
#include "codegen/emit_value.h"

namespace cudump::codegen {
namespace {

ArgumentCode annotated_code(const Model& model, const Function& function, size_t index, const Words& words) {
  const Member& argument = function.arguments[index];
  const ValueEmitter emitter(model, function.api->believed);
  const Scope scope{function.arguments, "args."};
  const std::string code = "args." + argument.name;
  const bool is_pointer = argument.type.shape == CType::Shape::pointer;
  std::string before = emitter.value(argument.type, code, words, scope), after;
  if (emitter.follows(argument.type, words)) {
    after = std::exchange(
        before, is_pointer ? fmt::format("out.unread({});", code) : emitter.value(argument.type, code, {}, scope));
    if (words.has("keep")) {
      const std::string call = translate(model, words["with"], scope, words.place);
      before += fmt::format(" {}_before.keep(out, {};", code, call.substr(call.find('(') + 1));
      after.insert(after.size() - 2, fmt::format(", {}_before", code));
    } else if (words.has("inout")) {
      const std::string show = emitter.value(*argument.type.element, "item", words.without({"inout"}), scope);
      before = fmt::format("out.in_value({0}, {0}_before, [&](const auto& item) {{ {1} }});", code, show);
      after = fmt::format("out.in_out({0}, {0}_before, [&](const auto& item) {{ {1} }});", code, show);
      if (words.has("in_if")) {
        // A call that only asks for a count need not have set it.
        const std::string is_input = translate_condition(model, words["in_if"], scope, words.place);
        Words output = words.without({"inout"});
        output.values["out"];
        before = fmt::format("if ({}) {{ {} }} else {{ out.unread({}); }}", is_input, before, code);
        after = fmt::format("if ({}) {{ {} }} else {{ {} }}", is_input, after,
                            emitter.value(argument.type, code, output, scope));
      }
    }
    after = fmt::format("out.index({}); {}", index, after);
    if (words.has("when"))
      after = fmt::format("if ({}) {{ {} }}", translate_condition(model, words["when"], scope, words.place), after);
  }
  return {before, after};
}

std::string argument_formatter(const Model& model, const Function& function, size_t index) {
  const auto [before, after] = argument_code(model, function, index);
  std::string text = fmt::format(
      "template <> struct Argument<Fn::{}, {}> {{\n  static void before(ValueWriter& out, Args<Fn::{}>& args) {{ {} "
      "}}\n",
      function.symbol, index, function.symbol, before);
  if (!after.empty())
    text += fmt::format("  static void after(ValueWriter& out, const Args<Fn::{}>& args) {{ {} }}\n", function.symbol,
                        after);
  return text + "};\n";
}

std::string call_formatter(const Model& model, const Function& function) {
  std::string text;
  for (size_t index = 0; index < function.arguments.size(); ++index) text += argument_formatter(model, function, index);
  return text + fmt::format(
                    "template <> void write_result<Fn::{0}>(ValueWriter& out, [[maybe_unused]] const Args<Fn::{0}>& "
                    "args) {{ {1} }}\n"
                    "extern const CallFormatter formatter_{0} = make_formatter<Fn::{0}>();\n\n",
                    function.symbol, result_code(model, function));
}

}  // namespace

ArgumentCode argument_code(const Model& model, const Function& function, size_t index) {
  return or_unannotated(function.arguments[index].words,
                        [&](const Words& words) { return annotated_code(model, function, index, words); });
}

std::string result_code(const Model& model, const Function& function) {
  const Member& result = function.result;
  if (result.type.spelling == "void") return "out.null();";
  Words words = result.words;
  if (words.empty() && result.type.shape == CType::Shape::pointer && !result.type.element->is_const)
    words.values["address"];
  return ValueEmitter(model, true).value(result.type, "args.returned", words, {function.arguments, "args."});
}

void emit_arguments(const Model& model, size_t parts, Files& files) {
  std::vector<std::string> bodies(parts);
  std::string declarations, table;
  for (size_t id = 0; id < model.functions.size(); ++id) {
    const Function& function = model.functions[id];
    bodies[id % parts] += call_formatter(model, function);
    declarations += fmt::format("extern const CallFormatter formatter_{};\n", function.symbol);
    table += fmt::format("  &formatter_{},\n", function.symbol);
  }
  for (size_t part = 0; part < parts; ++part)
    files[fmt::format("api/arguments_{}.cpp", part + 1)] = source_file({"formatters/argument.h"}, bodies[part]);
  files["api/formatter_table.cpp"] =
      source_file({"formatters/call_formatter.h"},
                  fmt::format("{}\nconst CallFormatter* const call_formatters[] = {{\n{}}};\n", declarations, table));
}

}  // namespace cudump::codegen
