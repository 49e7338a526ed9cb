#include "analysis/diff/report/shorten.h"

#include <algorithm>

namespace cudump::diff {
namespace {

constexpr size_t longest_value = 40, shortest_value = 12;

bool names_kernel(const ShownCall::Argument& argument) {
  return argument.text.ends_with('>') && argument.text.find('<') != std::string::npos;
}

std::string shorten_argument(const ShownCall::Argument& argument, size_t columns) {
  return names_kernel(argument) ? shorten_kernel(argument.text, columns) : shorten(argument.text, columns);
}

size_t columns_of_call(const ShownCall& call) {
  size_t columns = columns_of(call.name) + columns_of("() -> ") + columns_of(call.result);
  for (const auto& [name, text, changed] : call.arguments)
    columns += (name.empty() ? 0 : columns_of(name) + 2) + columns_of(text) + 2;
  return columns - (call.arguments.empty() ? 0 : 2);
}

// Drops arguments from the end, while the call is too long.
template <class Predicate>
void elide(ShownCall& call, size_t columns, Predicate may_go) {
  auto& arguments = call.arguments;
  const auto is_gap = [&](size_t at) { return at < arguments.size() && arguments[at].text == ellipsis; };
  for (size_t index = arguments.size(); index-- > 0 && columns_of_call(call) > columns;) {
    if (!may_go(arguments[index])) continue;
    arguments[index] = {"", std::string(ellipsis)};
    if (is_gap(index + 1)) arguments.erase(arguments.begin() + static_cast<ptrdiff_t>(index) + 1);
    if (index > 0 && is_gap(index - 1)) arguments.erase(arguments.begin() + static_cast<ptrdiff_t>(index));
  }
}

}  // namespace

Change shorten_values(Change change, size_t columns) {
  std::string& before = change.before;
  std::string& after = change.after;
  if (columns_of(before) + columns_of(after) <= columns) return change;
  const size_t common = std::ranges::mismatch(before, after).in1 - before.begin();
  if (common > columns / 3) {
    size_t start = common - columns / 4;
    while (start > 0 && columns_of_byte(before[start]) == 0) --start;
    before.replace(0, start, ellipsis);
    after.replace(0, start, ellipsis);
  }
  before = shorten(before, columns - std::min(columns / 2, columns_of(after)));
  after = shorten(after, columns - columns_of(before));
  return change;
}

Change with_short_names(Change kernels) {
  const std::string before = bare_name(kernels.before), after = bare_name(kernels.after);
  if (before == after) return kernels;
  kernels.before = before;
  kernels.after = after;
  return kernels;
}

std::string shorten_path(const std::string& path, size_t columns) {
  const size_t last_member = path.rfind('.');
  if (columns_of(path) <= columns || last_member == std::string::npos) return shorten(path, columns);
  return shorten(std::string(ellipsis) + path.substr(last_member), columns);
}

ShownCall shorten_call(ShownCall call, size_t columns) {
  if (columns_of_call(call) <= columns) return call;
  call.name = shorten(call.name, columns / 2);
  call.result = shorten(call.result, longest_value);
  for (auto& argument : call.arguments)
    argument.text = shorten_argument(argument, names_kernel(argument) ? columns / 2 : longest_value);
  elide(call, columns,
        [](const auto& argument) { return !argument.changed && argument.text.find('<') == std::string::npos; });
  // The changes are listed below the call, so it matters more here which kernel it is.
  for (auto argument = call.arguments.rbegin(); argument != call.arguments.rend(); ++argument)
    if (argument->changed && columns_of_call(call) > columns && argument->text.find('<') == std::string::npos)
      argument->text = shorten(argument->text, shortest_value);
  elide(call, columns, [&](const auto& argument) { return &argument != call.arguments.data(); });
  if (const size_t length = columns_of_call(call); length > columns && !call.arguments.empty()) {
    std::string& text = call.arguments.front().text;
    text = shorten(text, std::max(columns_of(text), length - columns + shortest_value) - (length - columns));
  }
  elide(call, columns, [](const auto&) { return true; });
  return call;
}

}  // namespace cudump::diff
