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

std::span<const PythonStack::Frame> first_of(std::span<const PythonStack::Frame> frames, size_t most) {
  return frames.first(std::min(frames.size(), most));
}

void write_python_frames(JsonWriter& json, const PythonStack& stack, size_t most) {
  json.list(first_of(stack.frames, most), [&](const PythonStack::Frame& frame) {
    json.object("function", frame.code->name, "file", frame.code->file, "line", frame.line);
  });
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

Origin StackFormat::origin_of(const Call& call) {
  if (const PythonStack* python = python_stacks_.of(call)) return Origin::of(*python);
  const Stack* const stack = resolve_ ? stacks_.of(call) : nullptr;
  if (!stack) return {};
  std::string_view kernel;
  for (const Value& argument : call.arguments)
    if (const Kernel* named = call.process->kernel_of(argument)) kernel = named->signature;
  return Origin::of(*stack, resolve_, kernel);
}

Origin StackFormat::origin_of(const Process& process, uint32_t python_stack) {
  const PythonStack* const stack = python_stacks_.of(process, python_stack);
  return stack ? Origin::of(*stack) : Origin();
}

void StackFormat::append_text(std::string& out, const Call& call, size_t indent, Python python) {
  if (limit_ == 0) return;
  const Stack* const stack = stacks_.of(call);
  const auto add_line = [&](std::string_view text) {
    out += fmt::format("{:{}}{}{}\n", "", indent, frame_mark, printable(text));
  };
  const PythonStack* python_stack = stack || python == Python::always ? python_stacks_.of(call) : nullptr;
  for (int part = 0; python_stack && part < 2; ++part, python_stack = python_stack->backward) {
    for (const auto& [code, line] : first_of(python_stack->frames, limit_))
      add_line(fmt::format("{} at {}:{} (Python)", code->name, code->file, line));
    if (python_stack->cut || python_stack->frames.size() > limit_) add_line("...");
    if (python_stack->is_of_autograd)
      add_line(python_stack->backward ? "(autograd's thread, for)" : "(autograd's thread)");
  }
  if (!stack) return;
  const bool cut = for_each_place(*stack, [&](const Frame& frame, const SourcePlace& place, bool inlined) {
    add_line(place_text(frame, place, inlined));
  });
  if (cut) add_line("...");
}

void StackFormat::write_fields(JsonWriter& json, const Call& call, Python python) {
  if (limit_ == 0) return;
  const Stack* const stack = stacks_.of(call);
  if (const Origin origin = origin_of(call)) json.fields("line", origin);
  if (const PythonStack* python_stack = stack || python == Python::always ? python_stacks_.of(call) : nullptr) {
    write_python_frames(json.key("python_stack"), *python_stack, limit_);
    if (python_stack->backward) write_python_frames(json.key("backward_stack"), *python_stack->backward, limit_);
  }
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
