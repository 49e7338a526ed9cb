#include "codegen/expression.h"

#include <fmt/ranges.h>

namespace cudump::codegen {
namespace {

bool is_word_part(char c) { return std::isalnum(static_cast<unsigned char>(c)) || c == '_'; }

std::string find_in(const Scope* scope, const std::string& name) {
  for (; scope; scope = scope->outer) {
    if (find_member(scope->members, name)) return scope->prefix + name;
    // What an inout or keep argument held before the call.
    if (name.ends_with("_before") && find_member(scope->members, name.substr(0, name.size() - 7)))
      return scope->prefix + name;
  }
  return {};
}

bool ends_with_dereference(const std::string& code) {
  if (!code.ends_with('*')) return false;
  return code.size() == 1 || !(is_word_part(code[code.size() - 2]) || code[code.size() - 2] == ')');
}

}  // namespace

std::string translate(const Model& model, const std::string& expression, const Scope& scope, const Place& place,
                      bool checked) {
  static const std::set<std::string> built_in{"i", "tag", "sizeof", "nullptr", "true", "false", "succeeded"};
  std::string code;
  for (size_t at = 0; at < expression.size();) {
    if (!is_word_part(expression[at])) {
      code += expression[at++];
      continue;
    }
    const size_t start = at;
    while (at < expression.size() && is_word_part(expression[at])) ++at;
    const std::string word = expression.substr(start, at - start);
    const bool is_field = code.ends_with('.') || code.ends_with("->");
    const std::string member = is_field ? "" : find_in(&scope, word);
    if (member.empty() && !is_field && word == "returned" && scope.prefix == "args.") {
      code += "args.returned";
    } else if (member.empty()) {
      const bool known = is_field || std::isdigit(static_cast<unsigned char>(word[0])) || expression[at] == '(' ||
                         built_in.contains(word) || model.is_constant(word) || model.typedefs.contains(word);
      if (!known) throw AnnotationError(place, "there is no argument, field or constant " + word);
      code += word == "succeeded" && checked ? "out.succeeded()" : word;
    } else if (checked && ends_with_dereference(code)) {
      code.pop_back();
      code += fmt::format("out.peek({})", member);
    } else if (checked && expression.compare(at, 3, "[i]") == 0) {
      code += fmt::format("out.peek({} + i)", member);
      at += 3;
    } else {
      code += member;
    }
  }
  return code;
}

std::string translate_condition(const Model& model, const std::string& condition, const Scope& scope,
                                const Place& place) {
  const size_t colon = condition.find(':');
  if (colon == std::string::npos || condition.find('?') != std::string::npos)
    return translate(model, condition, scope, place);
  const std::string tag = translate(model, condition.substr(0, colon), scope, place);
  std::vector<std::string> tests;
  for (const std::string& constant : split(condition.substr(colon + 1), '|')) {
    if (model.is_constant(constant))
      tests.push_back(fmt::format("bits_of({}) == bits_of({})", tag, constant));
    else if (!place.lenient)
      throw AnnotationError(place, "there is no constant " + constant);
  }
  return tests.empty() ? "false" : fmt::format("{}", fmt::join(tests, " || "));
}

}  // namespace cudump::codegen
