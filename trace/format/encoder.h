#pragma once

#include <algorithm>
#include <cstring>
#include <span>
#include <string>

#include "trace/format/kind.h"

namespace cudump {

// Memory to encode into. At least `overshoot` more bytes lie behind it, so numbers are stored as whole words.
class Room {
 public:
  static constexpr size_t overshoot = 16;
  // Returns memory that starts with a copy of `written` and has `needed` more bytes.
  virtual std::span<char> enlarge(std::string_view written, size_t needed) = 0;

 protected:
  ~Room() = default;
};

// Writes typed values. Each is a few stores; only a lack of room leaves the inline path.
class Encoder {
 public:
  struct Open {
    size_t length_at, body_at;
  };

  // There is no room yet if `end` is not beyond `start`.
  explicit Encoder(Room& room, char* start = nullptr, char* end = nullptr)
      : room_(&room), start_(start), at_(start), end_(end) {}

  // A tag and a number: the head of every value.
  [[gnu::always_inline]] void tagged(uint8_t kind, uint64_t number) {
    if (number >> 48 != 0) [[unlikely]]
      return tagged_word(kind, number);
    const auto length = static_cast<unsigned>(std::bit_width(number) + 7) / 8;
    put(number << 8 | kind << 3 | length, 1 + length);
  }
  // The same, followed by the `size` bytes of `suffix`. Usually that is still one store.
  [[gnu::always_inline]] void tagged_with(uint8_t kind, uint64_t number, uint64_t suffix, unsigned size) {
    if (number >> std::min(48U, 56 - 8 * size) != 0) {
      tagged(kind, number);
      return put(suffix, size);
    }
    const auto length = static_cast<unsigned>(std::bit_width(number) + 7) / 8;
    put((suffix << (8 * length) | number) << 8 | kind << 3 | length, 1 + length + size);
  }
  template <class T>
  [[gnu::always_inline]] void plain(T number) {
    static_assert(sizeof number <= sizeof(uint64_t));
    uint64_t word = 0;
    std::memcpy(&word, &number, sizeof number);
    put(word, sizeof number);
  }

  // Out of line: in thousands of generated formatters, these two would be most of the build's time.
  void scalar(Kind kind, uint64_t bits);
  void typed(Kind kind, TypeId type, uint64_t bits);
  void null() { scalar(Kind::null, 0); }
  void boolean(bool value) { scalar(Kind::boolean, value); }
  void unsigned_int(uint64_t value) { scalar(Kind::unsigned_int, value); }
  void signed_int(int64_t value) { scalar(Kind::signed_int, zigzag(value)); }
  void float32(float value) { scalar(Kind::float32, std::bit_cast<uint32_t>(value)); }
  void float64(double value) { scalar(Kind::float64, std::bit_cast<uint64_t>(value)); }
  void blob(Kind kind, std::string_view bytes);
  void blob(Kind kind, const void* bytes, size_t size) { blob(kind, {static_cast<const char*>(bytes), size}); }
  void string(std::string_view value) { blob(Kind::string, value); }
  void text(std::string_view value) { blob(Kind::text, value); }
  void append(std::string_view bytes);

  // Containers: open, write the children, close. Each field of a structure follows its index.
  Open open(Kind kind, TypeId type = no_type) {
    const size_t length_at = size() + 1;
    const uint64_t tag = static_cast<uint8_t>(kind) << 3 | sizeof(uint32_t);
    const uint64_t head = has_type(kind) ? tag | uint64_t{type} << 40 : tag;
    put(head, has_type(kind) ? 7 : 5);
    return {length_at, size()};
  }
  void close(Open container) {
    const auto length = static_cast<uint32_t>(size() - container.body_at);
    std::memcpy(start_ + container.length_at, &length, sizeof length);
  }
  void index(uint8_t field) { plain(field); }
  // In a map: `key("size").unsigned_int(4)`.
  Encoder& key(std::string_view name) {
    text(name);
    return *this;
  }

  size_t size() const { return static_cast<size_t>(at_ - start_); }
  char* data() const { return start_; }
  std::string_view written() const { return {start_, size()}; }

 private:
  [[gnu::always_inline]] void put(uint64_t word, size_t length) {
    need(1);
    char* const at = at_;
    at_ = at + length;
    std::memcpy(at, &word, sizeof word);
  }
  void tagged_word(uint8_t kind, uint64_t number);
  [[gnu::always_inline]] void need(size_t bytes) {
    if (end_ - at_ < static_cast<ptrdiff_t>(bytes)) [[unlikely]]
      enlarge(bytes);
  }
  void enlarge(size_t bytes);

  Room* room_;
  char* start_;
  char* at_;
  char* end_;
};

class HeapRoom final : public Room {
 public:
  std::span<char> enlarge(std::string_view written, size_t needed) override;
  std::span<char> memory() { return {bytes_.data(), bytes_.empty() ? 0 : bytes_.size() - overshoot}; }

 private:
  std::string bytes_;
};

// The bytes of whatever `write` encodes.
template <class Write>
std::string encode(Write&& write) {
  HeapRoom room;
  Encoder out(room);
  write(out);
  return std::string(out.written());
}

}  // namespace cudump
