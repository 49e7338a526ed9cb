#include "trace/encoder.h"

namespace cudump {

void Encoder::blob(Kind kind, std::string_view bytes) {
  scalar(kind, bytes.size());
  if (bytes.empty()) return;
  need(bytes.size());
  std::memcpy(at_, bytes.data(), bytes.size());
  at_ += bytes.size();
}

void Encoder::copy(const Value& value) {
  if (value.kind == Kind::signed_int) return signed_int(value.as_signed());
  scalar(value.kind, has_body(value.kind) ? value.body.size() : value.bits);
  if (has_type(value.kind)) plain(value.type);
  if (value.body.empty()) return;
  need(value.body.size());
  std::memcpy(at_, value.body.data(), value.body.size());
  at_ += value.body.size();
}

void Encoder::enlarge(size_t bytes) {
  const size_t used = size();
  const std::span<char> memory = room_->enlarge(written(), bytes);
  start_ = memory.data();
  at_ = start_ + used;
  end_ = start_ + memory.size();
}

std::span<char> HeapRoom::enlarge(std::string_view written, size_t needed) {
  std::string larger(std::max<size_t>(2 * (written.size() + needed), 256) + overshoot, '\0');
  written.copy(larger.data(), written.size());
  bytes_.swap(larger);
  return memory();
}

}  // namespace cudump
