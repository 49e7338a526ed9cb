// optional/NAME.cpp: all the code of one optional API; and optional_table.cpp, the list of them.
// The code is flat, with no template for each function and no pointer in its data: it compiles quickly, and gives the
// loader nothing to relocate.
#include "codegen/emit/emit.h"
#include "codegen/emit/emit_value.h"

namespace cudump::codegen {
namespace {

std::string struct_writers(const Model& model) {
  std::string declarations, definitions;
  for (const TypeDecl& type : model.types) {
    if (type.kind != TypeDecl::Kind::structure || type.spelling.empty() || type.words.has("by_hand")) continue;
    const std::string head =
        fmt::format("void write_struct_{}(ValueWriter& out, const {}& value, uint64_t tag", type.id, type.spelling);
    declarations += fmt::format("{} = no_tag);\n", head);
    definitions += fmt::format("{}) {{\n{}\n}}\n", head, ValueEmitter(model, false).structure(type, "value", nullptr));
  }
  return declarations + definitions;
}

std::string optional_wrapper(const Model& model, const Function& function, size_t id) {
  const bool returns = function.result.type.spelling != "void";
  return fmt::format(
      "namespace of_{symbol} {{\nstruct Frame {{\n{members}}};\n"
      "{formatters}"
      "bool forward(void* frame, void* target) {{\n  auto& args = *static_cast<Frame*>(frame);\n"
      "  {store}reinterpret_cast<{result} (*)({types})>(target)({values});\n  return {success};\n}}\n"
      "{result} entry({parameters}) {{\n  Frame args_{{{names}}};\n  enter_optional({id}, &args_);\n  {leave}\n}}\n"
      "void describe(OptionalWrappers& list) {{\n"
      "  add_wrapper(list, \"{symbol}\", \"{family}\", reinterpret_cast<void*>(entry), forward, formatters, code, "
      "{status},\n    {first_hook}, {second_hook});\n}}\n}}\n\n",
      fmt::arg("symbol", function.symbol), fmt::arg("family", function.family), fmt::arg("id", id),
      fmt::arg("members", frame_members(function)), fmt::arg("formatters", formatter_code(model, function)),
      fmt::arg("store", returns ? "args.returned = " : ""), fmt::arg("result", function.result.type.spelling),
      fmt::arg("types", join_arguments(function, "{3}")), fmt::arg("values", join_arguments(function, "args.{0}")),
      fmt::arg("success", success_code(function)), fmt::arg("parameters", join_arguments(function, "{1}")),
      fmt::arg("names", join_arguments(function, "{0}")), fmt::arg("leave", returns ? "return args_.returned;" : ""),
      fmt::arg("status", function.returns_status() ? "offsetof(Frame, returned)" : "no_status"),
      fmt::arg("first_hook", hook_code(model, function, "before")),
      fmt::arg("second_hook", hook_code(model, function, "after")));
}

}  // namespace

void emit_optional_api(const Model& model, Files& files) {
  std::string undefines, wrappers, descriptions;
  for (size_t index = 0; index < model.functions.size(); ++index) {
    const Function& function = model.functions[index];
    undefines += fmt::format("#undef {}\n", function.symbol);
    wrappers += optional_wrapper(model, function, model.first_function + index);
    descriptions += fmt::format("  of_{}::describe(list);\n", function.symbol);
  }
  std::string ignored;
  for (const char* warning : {"unused-parameter", "unused-variable", "unused-function", "invalid-offsetof"})
    ignored += fmt::format("#pragma GCC diagnostic ignored \"-W{}\"\n", warning);
  files[fmt::format("optional/{}.cpp", model.apis.front().name)] =
      fmt::format("{}#include \"dump/libraries/optional_api.h\"\n{}{}", ignored, emit_headers(model), undefines) +
      source_file({}, fmt::format("namespace {{\n{}\n{}}}\n\nvoid describe_from_{}(OptionalWrappers& list) {{\n{}}}\n",
                                  struct_writers(model), wrappers, model.first_function, descriptions));
}

void emit_optional_table(const Model& core, const std::deque<Model>& optional, Files& files) {
  std::string declarations, calls, entries;
  size_t count = core.functions.size();
  for (const Model& model : optional) {
    if (model.functions.empty())
      throw std::runtime_error(fmt::format("the symbols of {} match no function", model.apis.front().name));
    declarations += fmt::format("void describe_from_{}(OptionalWrappers& list);\n", model.first_function);
    calls += fmt::format("  describe_from_{}(list);\n", model.first_function);
    entries += fmt::format("  list.push_back({});\n", api_entry(model, model.apis.front()));
    count += model.functions.size();
  }
  files["optional_table.cpp"] =
      source_file({"dump/attach/apis.h"},
                  fmt::format("static_assert({0} <= first_raw_function);\nconstinit Route routes[{0}];\n\n{1}"
                              "void describe_optional_functions([[maybe_unused]] OptionalWrappers& list) {{\n{2}}}\n\n"
                              "void describe_optional_apis([[maybe_unused]] std::vector<TracedApi>& list) {{\n{3}}}\n",
                              count, declarations, calls, entries));
}

}  // namespace cudump::codegen
