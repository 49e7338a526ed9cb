#include "formatters/render/stack_text.h"

#include "trace/result.h"
#include "trace/text.h"

namespace cudump {
namespace {

std::string address_text(const Frame& frame) {
  if (!frame.object) return fmt::format("{:#x}", frame.offset);
  return fmt::format("{}+{:#x}", frame.object->name(), frame.offset);
}

std::string place_text(const Frame& frame, const SourcePlace& place, bool inlined) {
  if (place.function.empty() && place.file.empty() && !inlined) return address_text(frame);
  return fmt::format("{}{} ({})", place.function.empty() ? "?" : place.function,
                     place.file.empty() ? "" : fmt::format(" at {}:{}", place.file, place.line),
                     inlined ? "inlined" : address_text(frame));
}

}  // namespace

bool StackFormat::for_each_place(const Stack& stack,
                                 const std::function<void(const Frame&, const SourcePlace&, bool)>& visit) const {
  const SourcePlace unknown;
  size_t room = limit_;
  for (const Frame& frame : stack.frames) {
    if (room == 0) return true;
    std::span<const SourcePlace> places = resolve_ ? resolve_(frame) : std::span<const SourcePlace>();
    if (places.empty()) places = {&unknown, 1};
    for (const SourcePlace& place : places) {
      if (room-- == 0) return true;
      visit(frame, place, &place != &places.back());
    }
  }
  return stack.cut;
}

void StackFormat::append_text(std::string& out, const Call& call, size_t indent) {
  const Stack* stack = limit_ == 0 ? nullptr : stacks_.of(call);
  if (!stack) return;
  const auto add_line = [&](std::string_view text) {
    append_printable(out.append(indent, ' ') += frame_mark, text);
    out += '\n';
  };
  const bool cut = for_each_place(*stack, [&](const Frame& frame, const SourcePlace& place, bool inlined) {
    add_line(place_text(frame, place, inlined));
  });
  if (cut) add_line("...");
}

void StackFormat::add_to_json(std::string& out, const Call& call) {
  const Stack* stack = limit_ == 0 ? nullptr : stacks_.of(call);
  if (!stack) return;
  out.pop_back();
  out += R"(,"stack":[)";
  const bool cut = for_each_place(*stack, [&](const Frame& frame, const SourcePlace& place, bool inlined) {
    out += fmt::format(R"({}{{"offset":"{:#x}")", out.back() == '[' ? "" : ",", frame.offset);
    if (frame.object) append_json_string(out += R"(,"object":)", frame.object->path);
    if (!place.function.empty()) append_json_string(out += R"(,"function":)", place.function);
    if (!place.file.empty()) append_json_string(out += fmt::format(R"(,"line":{},"file":)", place.line), place.file);
    out += inlined ? R"(,"inlined":true})" : "}";
  });
  out += cut ? R"(],"stack_cut":true})" : "]}";
}

}  // namespace cudump
