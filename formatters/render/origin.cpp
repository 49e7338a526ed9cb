#include "formatters/render/origin.h"

#include <algorithm>

#include "base/text.h"
#include "formatters/render/short_text.h"

namespace cudump {
namespace {

constexpr size_t most_places = 2;

std::vector<SourcePlace> own_places(const PythonStack& stack) {
  std::vector<SourcePlace> places;
  for (const auto& [code, line] : stack.frames)
    if (!code->is_installed && places.size() < most_places) places.push_back({code->name, code->file, line});
  return places;
}

// All of the program may be installed.
std::vector<SourcePlace> best_places(const PythonStack& stack) {
  std::vector<SourcePlace> places = own_places(stack);
  if (!places.empty() || stack.frames.empty()) return places;
  const auto& [code, line] = stack.frames.front();
  return {{code->name, code->file, line}};
}

// NVIDIA's and the system's code, and what nvcc generates around a launch.
bool is_between(const Frame& frame, const SourcePlace& place, std::string_view kernel) {
  const std::string_view library = frame.object ? frame.object->name() : "";
  const auto starts_with_any = [](std::string_view text, std::string_view starts) {
    return std::ranges::any_of(split(starts, ' '), [&](std::string_view start) { return text.starts_with(start); });
  };
  return place.function.empty() || (!kernel.empty() && short_name(place.function) == short_name(kernel)) ||
         starts_with_any(library, "libcu libnccl libnv libc.so libstdc++ libpython") ||
         starts_with_any(place.function, "cuda libcudart __ _start std:: thrust:: cub::") ||
         place.file.starts_with("/usr/include/") || place.file.ends_with(".stub.c");
}

std::string line_text(const SourcePlace& place, bool has_folder) {
  const size_t start = has_folder ? 0 : place.file.rfind('/') + 1;
  return fmt::format("{}:{}", printable(place.file.substr(start)), place.line);
}

std::string line_and_function(const SourcePlace& place, bool has_folder) {
  if (place.file.empty()) return short_name(place.function);
  return fmt::format("{} in {}", line_text(place, has_folder), short_name(place.function));
}

}  // namespace

Origin Origin::of(const PythonStack& stack) {
  const bool goes_by_caller = stack.backward && own_places(stack).empty();
  return {best_places(goes_by_caller ? *stack.backward : stack), stack.is_of_autograd, goes_by_caller};
}

Origin Origin::of(const Stack& stack, const ResolveFrame& resolve, std::string_view kernel) {
  Origin origin;
  for (const Frame& frame : stack.frames)
    for (const SourcePlace& place : resolve(frame)) {
      if (!is_between(frame, place, kernel)) origin.places.push_back(place);
      if (origin.places.size() == most_places) return origin;
    }
  return origin;
}

std::string Origin::text() const {
  std::vector<std::string> parts;
  if (is_of_autograd) parts.emplace_back("on autograd's thread");
  for (const SourcePlace& place : places) {
    const std::string_view lead = &place != places.data() ? "from"
                                  : is_backward_call      ? "for the backward call at"
                                  : place.file.empty()    ? "in"
                                                          : "at";
    parts.push_back(fmt::format("{} {}", lead, line_and_function(place, false)));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string Origin::brief() const {
  if (places.empty()) return is_of_autograd ? "(autograd)" : "";
  const SourcePlace& place = places.front();
  return (place.file.empty() ? short_name(place.function) : line_text(place, false)) +
         (is_of_autograd ? " (autograd)" : "");
}

std::string Origin::whole_line() const {
  if (places.empty()) return brief();
  return line_and_function(places.front(), true) + (is_of_autograd ? " (autograd)" : "");
}

void write_json(JsonWriter& json, const Origin& origin) {
  if (!origin) return json.raw("null");
  const SourcePlace place = origin.places.empty() ? SourcePlace() : origin.places.front();
  json.object("file", unless_empty(place.file), "line", place.file.empty() ? std::nullopt : std::optional(place.line),
              "function", unless_empty(place.function), "autograd", origin.is_of_autograd);
}

}  // namespace cudump
