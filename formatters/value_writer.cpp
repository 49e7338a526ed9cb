#include "formatters/value_writer.h"

#include <fmt/core.h>

namespace cudump {

void ValueWriter::bounded_string(const char* text, size_t limit, Access access) {
  if (!can_read(text, std::min<size_t>(limit, 1), access)) return unread(text);
  limit = std::min(limit, max_string_length + 1);
  const size_t length = access.annotated && succeeded() ? strnlen(text, limit) : readable_string_length(text, limit);
  if (length > max_string_length) return string(fmt::format("{}...", std::string_view(text, max_string_length)));
  string({text, length});
}

void ValueWriter::pointed_bytes(const void* bytes, size_t size, Access access) {
  size = std::min(size, max_string_length);
  if (can_read(bytes, size, access))
    blob(Kind::bytes, bytes, size);
  else
    unread(bytes);
}

}  // namespace cudump
