#include "trace/format/record.h"

#include <xxhash.h>

#include "base/numbers.h"

namespace cudump {

uint32_t record_head(std::string_view payload, size_t offset) {
  if (payload.size() > longest_folded)
    return make_head(XXH3_64bits(payload.data(), payload.size()), payload.size(), offset);
  uint64_t folded = 0;
  size_t at = 0;
  for (; at + sizeof folded <= payload.size(); at += sizeof folded) folded ^= load<uint64_t>(&payload[at]);
  return make_head(folded ^ load_number(payload.data() + at, payload.size() - at), payload.size(), offset);
}

char* seal_record(char* record, size_t payload_size, size_t offset) {
  char* payload = record + head_size;
  const uint32_t head = record_head({payload, payload_size}, offset);
  if (payload_size >= long_record) {
    const auto length = static_cast<uint32_t>(payload_size);
    std::memmove(payload + sizeof length, payload, payload_size);
    std::memcpy(payload, &length, sizeof length);
    payload += sizeof length;
  }
  publish_head(record, head);
  return payload + payload_size;
}

char* put_record(char* segment, char* at, RecordKind kind, uint64_t ticks, std::string_view body) {
  std::string payload = encode([&](Encoder& out) { out.tagged(static_cast<uint8_t>(kind), ticks); });
  payload += body;
  payload.copy(at + head_size, payload.size());
  return seal_record(at, payload.size(), static_cast<size_t>(at - segment));
}

}  // namespace cudump
