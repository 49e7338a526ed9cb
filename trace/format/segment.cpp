#include "trace/format/segment.h"

#include <fmt/format.h>

#include "base/text.h"
#include "trace/format/blobs.h"

namespace cudump {

uint64_t BlockHeader::right_checksum() const {
  return hash_of({reinterpret_cast<const char*>(this), offsetof(BlockHeader, checksum)});
}

std::string SegmentName::str() const { return fmt::format("{}.{}", has_definitions ? "definitions" : "calls", number); }

std::optional<SegmentName> SegmentName::parse(std::string_view name) {
  std::string_view rest = name;
  const bool has_definitions = take_until(rest, '.') == "definitions";
  const SegmentName parsed{has_definitions, parse_number<uint32_t>(rest).value_or(0)};
  return parsed.str() == name ? std::optional(parsed) : std::nullopt;
}

}  // namespace cudump
