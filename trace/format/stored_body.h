// How a packed block holds a body: see docs/trace-format.md.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace cudump {

struct StoredBody {
  static constexpr size_t word = sizeof(uint32_t), bytes_in_mask = 8 * word;

  uint32_t size;
  uint32_t back;           // to the body that it is stored against, or 0
  std::string_view masks;  // a bit for each word that differs from that body's
  std::string_view bytes;  // those words, or else the whole body

  // Of the words that the masks name. Nothing if one lies outside the body.
  std::optional<size_t> size_of_changes() const;
  // Of its first bytes, which one mask covers.
  bool changes_any_of(size_t first_bytes) const { return (masks[0] & ((1U << first_bytes / word) - 1)) != 0; }
  // Makes this body of a copy of the earlier one, or the start of this body of the start of that.
  void apply_changes(std::span<char> copy) const;
};

}  // namespace cudump
