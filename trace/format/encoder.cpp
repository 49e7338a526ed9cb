#include "trace/format/encoder.h"

namespace cudump {

void Encoder::tagged_word(uint8_t kind, uint64_t number) {
  put(kind << 3 | 7, 1);
  put(number, sizeof number);
}

void Encoder::append(std::string_view bytes) {
  if (bytes.empty()) return;
  need(bytes.size());
  std::memcpy(at_, bytes.data(), bytes.size());
  at_ += bytes.size();
}

void Encoder::blob(Kind kind, std::string_view bytes) {
  scalar(kind, bytes.size());
  append(bytes);
}

void Encoder::scalar(Kind kind, uint64_t bits) { tagged(static_cast<uint8_t>(kind), bits); }

void Encoder::typed(Kind kind, TypeId type, uint64_t bits) {
  tagged_with(static_cast<uint8_t>(kind), bits, type, sizeof type);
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
