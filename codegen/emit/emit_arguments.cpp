// api/arguments.cpp: a formatter for each argument, keyed by function and index; and the table of them.
#include <algorithm>
#include <array>

#include "codegen/emit/emit.h"
#include "codegen/emit/emit_value.h"

namespace cudump::codegen {
namespace {

struct ArgumentCode {
  std::string before, after;
  std::string row = {};           // its ArgumentFormatter, if that says all
  bool is_written_twice = false;  // by the code for before
};

std::string table_row(const char* form, const std::string& type, const std::string& member, const Number& number) {
  return fmt::format("Row::of<{}>(Row::Form::{}, offsetof(Frame, {}), Kind::{}, {})", type, form, member, number.kind,
                     number.type);
}

// Empty unless the argument is a number, or points to one that the call writes.
std::string argument_row(const ValueEmitter& emitter, const Function& function, const Member& argument,
                         const Words& words) {
  const std::string type = fmt::format("decltype(Frame::{})", argument.name);
  if (const auto number = emitter.number(argument.type, words))
    return table_row("number", type, argument.name, *number);
  if (!emitter.follows(argument.type, words) || argument.type.shape != CType::Shape::pointer) return {};
  const CType& element = *argument.type.element;
  for (const char* word : {"always", "bytes", "checked", "count", "inner_count", "string", "when"})
    if (words.has(word)) return {};
  const bool is_output = words.has("out") || (words.empty() && !element.is_const);
  const auto number = emitter.number(element, words.without({"out"}));
  if (!is_output || !number || element.shape == CType::Shape::character || element.shape == CType::Shape::nothing)
    return {};
  const char* form = words.has("out") && !function.api->believed ? "output" : "presumed_output";
  return table_row(form, fmt::format("std::remove_pointer_t<{}>", type), argument.name, *number);
}

bool depends_on_outcome(const Words& words) {
  std::string text;
  for (const char* word : {"when", "count", "bytes", "string"})
    if (words.has(word)) text += words.values.at(word);
  return std::ranges::any_of(std::array{"succeeded", "returned", "*"},
                             [&](const char* word) { return text.find(word) != std::string::npos; });
}

bool is_input(const Member& argument, const Words& words) {
  if (words.has("out") || words.has("inout") || words.has("keep") || depends_on_outcome(words)) return false;
  if (words.has("in")) return true;
  if (words.has("with") || words.has("select") || argument.type.shape != CType::Shape::pointer) return false;
  return argument.type.element->is_const || words.has("count") || words.has("string") || words.has("bytes") ||
         words.has("always");
}

ArgumentCode annotated_code(const Model& model, const Function& function, size_t index, const Words& words) {
  const Member& argument = function.arguments[index];
  const ValueEmitter emitter(model, function.api->believed);
  const Scope scope{function.arguments, "args."};
  const std::string code = "args." + argument.name;
  const bool is_pointer = argument.type.shape == CType::Shape::pointer;
  std::string before = emitter.value(argument.type, code, words, scope), after;
  if (emitter.follows(argument.type, words) && is_input(argument, words)) {
    if (words.has("when"))
      before = fmt::format("if ({}) {{ {} }} else {{ out.unread({}); }}",
                           translate_condition(model, words["when"], scope, words.place), before, code);
    return {before, "", "", !words.has("with") && !argument.type.element->is_const};
  }
  if (emitter.follows(argument.type, words)) {
    after = before;
    before = is_pointer ? fmt::format("out.unread({});", code) : emitter.value(argument.type, code, {}, scope);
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
  return {before, after, argument_row(emitter, function, argument, words)};
}

ArgumentCode result_code(const Model& model, const Function& function) {
  const Member& result = function.result;
  if (result.type.spelling == "void") return {"", "out.null();"};
  Words words = result.words;
  if (words.empty() && result.type.shape == CType::Shape::pointer && !result.type.element->is_const)
    words.values["address"];
  const ValueEmitter emitter(model, true);
  if (const auto number = emitter.number(result.type, words))
    return {"", "", table_row("number", "decltype(Frame::returned)", "returned", *number)};
  return {"", emitter.value(result.type, "args.returned", words, {function.arguments, "args."})};
}

}  // namespace

std::string formatter_code(const Model& model, const Function& function) {
  constexpr size_t most_arguments = 64;
  if (function.arguments.size() > most_arguments)
    throw std::runtime_error(fmt::format("{} has more than {} arguments", function.name, most_arguments));
  std::string rows, cases;
  for (size_t index = 0; index <= function.arguments.size(); ++index) {
    const auto of_argument = [&](const Words& words) { return annotated_code(model, function, index, words); };
    const auto [before, after, row, is_written_twice] =
        index == function.arguments.size() ? result_code(model, function)
                                           : or_unannotated(function.arguments[index].words, of_argument);
    const char* form = !after.empty()     ? "{Row::Form::code}"
                       : is_written_twice ? "{Row::Form::code_twice}"
                                          : "{Row::Form::code_before}";
    rows += fmt::format("  {},\n", row.empty() ? form : row);
    if (row.empty() && after.empty()) cases += fmt::format("  if (index == {}) {{ {} }}\n", index, before);
    if (row.empty() && !after.empty())
      cases +=
          fmt::format("  if (index == {}) {{ if (out.is_before()) {{ {} }} else {{ {} }} }}\n", index, before, after);
  }
  const std::string table =
      fmt::format("using Row = ArgumentFormatter;\nconstexpr Row formatters[] = {{\n{}}};\n", rows);
  if (cases.empty()) return table + "constexpr CallFormatter::Code code = nullptr;\n";
  return fmt::format(
      "{}void code(ValueWriter& out, void* frame, size_t index) {{\n"
      "  [[maybe_unused]] auto& args = *static_cast<Frame*>(frame);\n{}}}\n",
      table, cases);
}

void emit_arguments(const Model& model, Files& files) {
  std::string body, table;
  for (const Function& function : model.functions) {
    const std::string indices = function.arguments.empty() ? "" : ", " + join_arguments(function, "{2}");
    body += fmt::format(
        "namespace {{\nnamespace of_{0} {{\nusing Frame = Args<Fn::{0}>;\n{1}}}\n}}\n"
        "extern const CallFormatter formatter_{0} = with_overrides<Fn::{0}{2}>({{of_{0}::formatters, "
        "of_{0}::code}});\n\n",
        function.symbol, formatter_code(model, function), indices);
    table += fmt::format("  &formatter_{},\n", function.symbol);
  }
  files["api/arguments.cpp"] =
      source_file({"formatters/argument.h"},
                  fmt::format("{}const CallFormatter* const call_formatters[] = {{\n{}}};\n", body, table));
}

}  // namespace cudump::codegen
