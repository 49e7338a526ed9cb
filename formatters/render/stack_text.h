// Stacks as lines under their calls, and as JSON.
#pragma once

#include <functional>

#include "trace/calls/stack.h"

namespace cudump {

// Follows the indent of each line of a stack. The reader of text logs knows the lines by it.
constexpr std::string_view frame_mark = "  @ ";

// What is not known is empty, or 0.
struct SourcePlace {
  std::string function, file;
  int line = 0;
};

class StackFormat {
 public:
  // The places of a frame: those that were inlined first, then the function that holds them.
  using Resolve = std::function<std::span<const SourcePlace>(const Frame&)>;

  // With nothing to resolve them, frames are library+offset. `limit` counts inlined frames too.
  explicit StackFormat(Resolve resolve = nullptr, size_t limit = SIZE_MAX)
      : resolve_(std::move(resolve)), limit_(limit) {}

  // Whole lines. Neither adds anything for a call with no stack.
  void append_text(std::string& out, const Call& call, size_t indent);
  // Members of the call's object.
  void write_fields(JsonWriter& json, const Call& call);

 private:
  // True if frames were left out.
  bool for_each_place(const Stack& stack,
                      const std::function<void(const Frame&, const SourcePlace&, bool inlined)>& visit) const;

  Resolve resolve_;
  size_t limit_;
  StackTable stacks_;
};

}  // namespace cudump
