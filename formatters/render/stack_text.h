// Stacks as lines under their calls, and as JSON.
#pragma once

#include <functional>

#include "formatters/render/origin.h"
#include "trace/calls/stack.h"

namespace cudump {

// Follows the indent of each line of a stack. The reader of text logs knows the lines by it.
constexpr std::string_view frame_mark = "  @ ";

class StackFormat {
 public:
  // When a call's whole Python stack is given. Most calls have one, so a log would otherwise be mostly stacks.
  enum class Python : uint8_t { beside_native, always };

  // With nothing to resolve them, frames are library+offset. `limit` counts inlined frames too.
  explicit StackFormat(ResolveFrame resolve = nullptr, size_t limit = SIZE_MAX)
      : resolve_(std::move(resolve)), limit_(limit) {}

  // Whole lines. Neither adds anything for a call with no stack.
  void append_text(std::string& out, const Call& call, size_t indent, Python python = Python::beside_native);
  // Members of the call's object.
  void write_fields(JsonWriter& json, const Call& call, Python python = Python::beside_native);
  // From its Python stack, or else its native one.
  Origin origin_of(const Call& call);
  Origin origin_of(const Process& process, uint32_t python_stack);

 private:
  // True if frames were left out.
  bool for_each_place(const Stack& stack,
                      const std::function<void(const Frame&, const SourcePlace&, bool inlined)>& visit) const;

  ResolveFrame resolve_;
  size_t limit_;
  StackTable stacks_;
  PythonStackTable python_stacks_;
};

}  // namespace cudump
