#include "formatters/render/stack_text.h"

#include "base/result.h"
#include "base/text.h"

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
      if (room == 0) return true;
      --room;
      visit(frame, place, &place != &places.back());
    }
  }
  return stack.cut;
}

void StackFormat::append_text(std::string& out, const Call& call, size_t indent) {
  const Stack* stack = limit_ == 0 ? nullptr : stacks_.of(call);
  if (!stack) return;
  const auto add_line = [&](std::string_view text) {
    out += fmt::format("{:{}}{}{}\n", "", indent, frame_mark, printable(text));
  };
  const bool cut = for_each_place(*stack, [&](const Frame& frame, const SourcePlace& place, bool inlined) {
    add_line(place_text(frame, place, inlined));
  });
  if (cut) add_line("...");
}

void StackFormat::write_fields(JsonWriter& json, const Call& call) {
  const Stack* stack = limit_ == 0 ? nullptr : stacks_.of(call);
  if (!stack) return;
  json.key("stack").open('[');
  const bool cut = for_each_place(*stack, [&](const Frame& frame, const SourcePlace& place, bool inlined) {
    json.open('{');
    json.fields("offset", fmt::format("{:#x}", frame.offset));
    if (frame.object) json.fields("object", frame.object->path);
    if (!place.function.empty()) json.fields("function", place.function);
    if (!place.file.empty()) json.fields("line", place.line, "file", place.file);
    if (inlined) json.fields("inlined", true);
    json.close('}');
  });
  json.close(']');
  if (cut) json.fields("stack_cut", true);
}

}  // namespace cudump
