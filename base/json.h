// Writes JSON straight into a string: a tree for each of millions of calls would be too slow.
#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace cudump {

class JsonWriter {
 public:
  enum class Style : uint8_t { compact, spaced };

  explicit JsonWriter(std::string& out, Style style = Style::compact) : out_(out), style_(style) {}

  // A bracket: { or [, and then } or ].
  void open(char bracket, bool on_new_line = false);
  void close(char bracket);
  JsonWriter& key(std::string_view name);
  // Text that is JSON already.
  void raw(std::string_view json);

  // Takes numbers, text, optionals, lists, maps, a function that writes a value, and any type with a write_json.
  template <class T>
  void value(const T& item) {
    if constexpr (std::is_same_v<T, bool>) {
      raw(item ? "true" : "false");
    } else if constexpr (std::integral<T>) {
      integer(std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t>{item});
    } else if constexpr (std::convertible_to<T, std::string_view>) {
      text(item);
    } else if constexpr (std::invocable<T>) {
      item();
    } else if constexpr (requires { item.has_value(); }) {
      if (!item) return raw("null");
      value(*item);
    } else if constexpr (requires { typename T::mapped_type; }) {
      open('{');
      for (const auto& [name, entry] : item) key(name).value(entry);
      close('}');
    } else if constexpr (requires { item.begin(); }) {
      list(item, [this](const auto& each) { value(each); });
    } else {
      write_json(*this, item);
    }
  }

  // Both take names and values in turn.
  template <class T, class... Rest>
  void fields(std::string_view name, const T& item, const Rest&... rest) {
    key(name).value(item);
    if constexpr (sizeof...(rest) != 0) fields(rest...);
  }
  template <class... Fields>
  void object(const Fields&... all) {
    open('{');
    fields(all...);
    close('}');
  }

  template <class Items, class Write>
  void list(const Items& items, const Write& write) {
    open('[');
    for (const auto& item : items) write(item);
    close(']');
  }

 private:
  void separate();
  void text(std::string_view text);
  void integer(int64_t number);
  void integer(uint64_t number);

  std::string& out_;
  Style style_;
  bool follows_value_ = false;
};

// For a field that is null when it is empty.
inline std::optional<std::string_view> unless_empty(std::string_view text) {
  return text.empty() ? std::nullopt : std::optional(text);
}

// One value, and a newline.
template <class T>
std::string json_line(const T& item, JsonWriter::Style style = JsonWriter::Style::compact) {
  std::string line;
  JsonWriter(line, style).value(item);
  return line + '\n';
}

}  // namespace cudump
