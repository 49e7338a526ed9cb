// api/shapes.cpp: where each argument and field lies in memory, and code that calls each function. With these tables,
// replay/calls/ makes C arguments of recorded values again.
#include <algorithm>
#include <array>

#include "codegen/emit/emit.h"
#include "codegen/emit/emit_value.h"

namespace cudump::codegen {
namespace {

class ShapeTables {
 public:
  explicit ShapeTables(const Model& model) : model_(model), types_(model.types.size()) {}

  // A declared type has the place of its id.
  void add_declared(const TypeDecl& type) {
    const char* form = type.kind == TypeDecl::Kind::structure     ? "structure"
                       : type.kind == TypeDecl::Kind::enumeration ? "enumeration"
                                                                  : "number";
    const size_t first = members_.size();
    for (const Member& field : type.fields) add_member(field, std::to_string(field.offset), true);
    types_[type.id] = fmt::format("{{Form::{}, {}, no_shape, {}, \"{}\"}}", form, type.size, first,
                                  type.spelling.empty() ? "" : type.name);
  }

  void add_function(const Function& function) {
    const std::string frame = fmt::format("Args<Fn::{}>", function.symbol);
    const size_t first = members_.size();
    for (const Member& argument : function.arguments)
      add_member(argument, fmt::format("offsetof({}, {})", frame, argument.name), false);
    const std::string call =
        function.api != &model_.apis.front()
            ? "nullptr"
            : fmt::format(
                  "[](void* function, void* frame) -> int {{ [[maybe_unused]] auto& args = *static_cast<{0}*>(frame); "
                  "return args.returned = reinterpret_cast<{0}::Pointer>(function)({1}); }}",
                  frame, join_arguments(function, "args.{0}"));
    functions_.push_back(fmt::format("{{sizeof({}), {}, {}}}", frame, first, call));
  }

  std::string text() const {
    return "using Form = replay::TypeShape::Form;\nusing replay::no_shape;\n\n" + table("Type", "type", types_) +
           table("Member", "member", members_) + table("Function", "function", functions_);
  }

 private:
  static std::string table(const char* type, const char* name, const std::vector<std::string>& rows) {
    return fmt::format("constinit const replay::{}Shape replay::{}_shapes[] = {{\n  {}}};\n\n", type, name,
                       fmt::join(rows, ",\n  "));
  }

  std::string place_of(const CType& type) {
    if (type.shape == CType::Shape::nothing) return "no_shape";
    if (type.declared) return std::to_string(type.declared->id);
    const char* form = type.shape == CType::Shape::array     ? "array"
                       : type.shape != CType::Shape::pointer ? "number"
                       : type.element->is_function           ? "callback"
                                                             : "pointer";
    const std::string row = fmt::format("{{Form::{}, {}, {}, 0, \"{}\"}}", form, type.size,
                                        type.element ? place_of(*type.element) : "no_shape", type.unqualified);
    const auto [known, is_new] = places_.try_emplace(row, types_.size());
    if (is_new) types_.push_back(row);
    return std::to_string(known->second);
  }

  // How many pointers the formatter follows before it shows a number.
  int depth_of(const Member& member) const {
    const Words& words = member.words;
    if (member.type.shape != CType::Shape::pointer || !ValueEmitter(model_, false).follows(member.type, words))
      return 0;
    const auto selector = words.has("select") ? model_.selectors.find(words["select"]) : model_.selectors.end();
    if (selector == model_.selectors.end()) return 1;
    const bool holds_numbers =
        std::ranges::any_of(selector->second, [](const auto& choice) { return choice.second.has("number"); });
    return (words.has("count") ? 1 : 0) + (holds_numbers ? 0 : 1);
  }

  bool is_output(const Member& member, bool is_field) const {
    const Words& words = member.words;
    if (words.has("out") || words.has("always")) return true;
    if (is_field) return words.has("when") && words["when"].find("succeeded") != std::string::npos;
    if (depth_of(member) == 0 || member.type.element->is_const) return false;
    const auto has = [&](const char* word) { return words.has(word); };
    return depth_of(member) == 2 ||
           std::ranges::none_of(std::array{"in", "inout", "count", "string", "bytes", "with"}, has);
  }

  void add_member(const Member& member, const std::string& offset, bool is_field) {
    const Words& words = member.words;
    const bool is_written = is_output(member, is_field);
    const bool is_counted =
        words.has("keep") || (is_written && (words.has("count") || words.has("string") || words.has("select")));
    const std::string type = member.is_bit_field ? "no_shape" : place_of(member.type);
    members_.push_back(
        fmt::format("{{{}, {}, {{{}, {}, {}}}}}", offset, type, depth_of(member), is_written, is_counted));
  }

  const Model& model_;
  std::vector<std::string> types_, members_, functions_;
  std::map<std::string, size_t> places_;  // of the types that are not declared
};

}  // namespace

void emit_shapes(const Model& model, Files& files) {
  ShapeTables tables(model);
  for (const TypeDecl& type : model.types) tables.add_declared(type);
  for (const Function& function : model.functions) tables.add_function(function);
  files["api/shapes.cpp"] = source_file({"api/functions.h", "replay/shapes/shapes.h"}, tables.text());
}

}  // namespace cudump::codegen
