// api/wrappers.cpp: what the program calls in place of each function; and the tables of functions and APIs.
#include <fmt/ranges.h>

#include <algorithm>

#include "codegen/emit/emit.h"
#include "codegen/emit/emit_value.h"

namespace cudump::codegen {

std::string hook_code(const Model& model, const Function& function, const std::string& when) {
  return or_unannotated(function.hooks, [&](const Words& words) -> std::string {
    if (!words.has(when)) return "nullptr";
    std::string calls;
    for (const std::string& call : split(words[when], ';'))
      calls += fmt::format("hooks::{}; ", translate(model, call, {function.arguments, "args."}, words.place, false));
    return fmt::format(
        "[](void* frame, [[maybe_unused]] bool succeeded) {{ [[maybe_unused]] auto& args = "
        "*static_cast<Frame*>(frame); {}}}",
        calls);
  });
}

std::string success_code(const Function& function) {
  return function.returns_status() ? fmt::format("bits_of(args.returned) == {}", function.success()->value) : "true";
}

std::string api_entry(const Model& model, const Api& api) {
  int major = -1;
  if (const std::vector<std::string> parts = split(api.major_macro, '/'); !parts.empty()) {
    if (!model.macros.contains(parts[0]))
      throw std::runtime_error(fmt::format("the headers of {} have no integer macro {}", api.name, parts[0]));
    major = static_cast<int>(model.macros.at(parts[0]) / (parts.size() > 1 ? std::max(1, std::stoi(parts[1])) : 1));
  }
  return fmt::format(R"({{"{}", "{}", "{}", {}, {}}})", api.name, fmt::join(api.libraries, " "),
                     fmt::join(api.symbols, " "), major, api.optional);
}

namespace {

std::string intercept_code(const Function& function, const std::string& target) {
  if (!function.is_sampled)
    return fmt::format("{}(wrapper_{}, &args_, {});", function.intercept, function.symbol, target);
  std::string hash = fmt::format("static_cast<uint64_t>(Fn::{})", function.symbol);
  for (const Member& argument : function.arguments)
    hash = fmt::format("mix({}, bits_of(args_.{}))", hash, argument.name);
  return fmt::format("intercept_query(wrapper_{}, &args_, {}, {});", function.symbol, target, hash);
}

// The last two members of its Wrapper.
std::string query_code(const Function& function) {
  if (!function.is_sampled) return "nullptr, false";
  std::string hash;
  for (const Member& argument : function.arguments) {
    if (argument.type.shape != CType::Shape::pointer || argument.type.element->shape == CType::Shape::nothing) continue;
    const std::string output = fmt::format("bits_at<{}>(args.{})", function.api->believed, argument.name);
    hash = hash.empty() ? output : fmt::format("mix({}, {})", hash, output);
  }
  if (hash.empty()) hash = "uint64_t{0}";
  return fmt::format(
      "[](const void* frame) {{ [[maybe_unused]] auto& args = *static_cast<const of_{}::Frame*>(frame); return {}; }}, "
      "{}",
      function.symbol, hash, std::ranges::count(function.effects, "polls", &Effect::verb) != 0);
}

std::string wrapper(const Model& model, const Function& function) {
  const bool returns = function.result.type.spelling != "void";
  const bool is_slot = function.slot >= 0;
  // The linker puts the entries of the short paths together, on few pages.
  const bool has_short_path = function.is_sampled || function.intercept != "intercept";
  std::string call, entry = has_short_path ? "[[gnu::hot, gnu::flatten]] " : "";
  if (is_slot) {
    // The signature is only believed, so the call goes on with all its registers and stack words.
    call = fmt::format("auto& raw = *static_cast<RawCall*>(target); raw.forward(); {}",
                       returns ? "args.returned = from_word<decltype(args.returned)>(raw.result());" : "");
    entry += fmt::format("void entry(RawCall& raw) {{\n  Frame args_{{{}}};\n  {}\n}}",
                         join_arguments(function, "from_word<{3}>(raw.word({2}))"), intercept_code(function, "&raw"));
  } else {
    call = fmt::format("{}reinterpret_cast<Frame::Pointer>(target)({});", returns ? "args.returned = " : "",
                       join_arguments(function, "args.{0}"));
    entry += fmt::format(
        "{0} entry({1}) {{\n  const Route& route_ = routes[static_cast<size_t>(Fn::{2})];\n"
        "  void* const target_ = take_target(route_);\n"
        "  if (route_.bypassed()) [[unlikely]] return reinterpret_cast<Frame::Pointer>(target_)({3});\n"
        "  Frame args_{{{3}}};\n  {5}\n  {4}\n}}",
        function.result.type.spelling, join_arguments(function, "{1}"), function.symbol,
        join_arguments(function, "{0}"), returns ? "return args_.returned;" : "", intercept_code(function, "target_"));
  }
  const bool has_status = function.returns_status();
  return fmt::format(
      "extern const CallFormatter formatter_{0};\nextern const Wrapper wrapper_{0};\nnamespace {{\nnamespace of_{0} "
      "{{\n"
      "using Frame = Args<Fn::{0}>;\n"
      "bool forward(void* frame, void* target) {{\n  [[maybe_unused]] auto& args = *static_cast<Frame*>(frame);\n  "
      "{1}\n  return {2};\n}}\n"
      "{3}\nconstexpr Hook before = {4};\nconstexpr Hook after = {5};\n}}\n}}\n"
      "constinit const Wrapper wrapper_{0}{{static_cast<FunctionId>(Fn::{0}), &formatter_{0}, of_{0}::forward, "
      "of_{0}::before,\n"
      "  of_{0}::after, {6}, \"{7}\", \"{8}\", {9}, {10}}};\n\n",
      function.symbol, call, success_code(function), entry, hook_code(model, function, "before"),
      hook_code(model, function, "after"),
      has_status && !is_slot ? fmt::format("offsetof(of_{}::Frame, returned)", function.symbol) : "no_status",
      function.name, function.family,
      is_slot ? fmt::format("nullptr, of_{}::entry", function.symbol)
              : fmt::format("address_of<of_{}::entry>, nullptr", function.symbol),
      query_code(function));
}

std::string api_table(const Model& model) {
  std::string table;
  for (const Api& api : model.apis)
    if (!api.libraries.empty()) table += fmt::format("  {},\n", api_entry(model, api));
  return fmt::format(
      "constexpr TracedApi apis[] = {{\n{}}};\nstd::span<const TracedApi> core_apis() {{ return apis; }}\n", table);
}

}  // namespace

void emit_wrappers(const Model& model, Files& files) {
  std::string body, table;
  for (const Function& function : model.functions) {
    body += wrapper(model, function);
    table += fmt::format("  &wrapper_{},\n", function.symbol);
  }
  files["api/wrappers.cpp"] =
      source_file({"api/functions.h", "dump/attach/apis.h", "dump/attach/hooks.h", "dump/attach/raw_call.h",
                   "dump/record/launches.h", "dump/record/queries.h"},
                  fmt::format("{}constexpr const Wrapper* table[] = {{\n{}}};\n"
                              "std::span<const Wrapper* const> core_wrappers() {{ return table; }}\n\n{}",
                              body, table, api_table(model)));
}

}  // namespace cudump::codegen
