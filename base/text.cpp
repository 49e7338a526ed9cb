#include "base/text.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

namespace cudump {
namespace {

struct CodePoint {
  char32_t value;
  size_t length;  // 0 if the bytes are not UTF-8
};

CodePoint first_code_point(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return {lead, 1};
  const auto length = static_cast<size_t>(__builtin_clz(~(unsigned{lead} << 24)));
  if (length < 2 || length > 4 || length > text.size()) return {lead, 0};
  char32_t value = lead & (0x7f >> length);
  for (size_t i = 1; i < length; ++i) {
    const auto next = static_cast<unsigned char>(text[i]);
    if ((next & 0xc0) != 0x80) return {lead, 0};
    value = value << 6 | (next & 0x3f);
  }
  constexpr std::array<char32_t, 5> smallest{0, 0, 0x80, 0x800, 0x10000};
  const bool valid = value >= smallest[length] && value <= 0x10ffff && (value < 0xd800 || value > 0xdfff);
  return valid ? CodePoint{value, length} : CodePoint{lead, 0};
}

// Controls, line separators, and the marks that reorder text on screen.
bool is_control(char32_t c) {
  return c < 0x20 || (c >= 0x7f && c <= 0x9f) || (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
}

enum class Style { bare, quoted, json };

bool is_plain_ascii(char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; }

// Kernel signatures are most of a log, so they are tested sixteen bytes at a time.
size_t plain_length(std::string_view text) {
  using Bytes = signed char __attribute__((vector_size(16)));
  size_t length = 0;
  for (; length + sizeof(Bytes) <= text.size(); length += sizeof(Bytes)) {
    Bytes bytes;
    std::memcpy(&bytes, &text[length], sizeof bytes);
    const auto special =
        std::bit_cast<std::array<uint64_t, 2>>((bytes < ' ') | (bytes > '~') | (bytes == '"') | (bytes == '\\'));
    if ((special[0] | special[1]) != 0) break;
  }
  while (length < text.size() && is_plain_ascii(text[length])) ++length;
  return length;
}

void append_escaped(std::string& out, std::string_view text, Style style) {
  while (!text.empty()) {
    const size_t plain = plain_length(text);
    out.append(text.substr(0, plain));
    text.remove_prefix(plain);
    if (text.empty()) return;

    const auto [c, length] = first_code_point(text);
    const std::string_view bytes = text.substr(0, std::max<size_t>(length, 1));
    text.remove_prefix(bytes.size());
    if (c == '\n' || c == '\r' || c == '\t') {
      out += c == '\n' ? "\\n" : c == '\r' ? "\\r" : "\\t";
    } else if (length != 0 && !is_control(c)) {
      if (style != Style::bare && (c == '"' || c == '\\')) out += '\\';
      out += bytes;
    } else if (style == Style::json) {
      out += fmt::format("\\u{:04x}", length == 0 ? 0xfffdU : static_cast<unsigned>(c));
    } else {
      for (const char byte : bytes) out += fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
    }
  }
}

}  // namespace

std::string printable(std::string_view text) {
  std::string out;
  append_printable(out, text);
  return out;
}

void append_printable(std::string& out, std::string_view text) { append_escaped(out, text, Style::bare); }

void append_quoted(std::string& out, std::string_view text) {
  out += '"';
  append_escaped(out, text, Style::quoted);
  out += '"';
}

void append_json_string(std::string& out, std::string_view text) {
  out += '"';
  append_escaped(out, text, Style::json);
  out += '"';
}

std::string hex_digits(std::string_view bytes) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string out(2 * bytes.size(), '0');
  for (size_t at = 0; at < bytes.size(); ++at) {
    out[2 * at] = digits[static_cast<unsigned char>(bytes[at]) >> 4];
    out[2 * at + 1] = digits[bytes[at] & 15];
  }
  return out;
}

bool take_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view part = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), part.size() + 1));
  return part;
}

bool lists(std::string_view words, char separator, std::string_view word) {
  while (!words.empty())
    if (take_until(words, separator) == word) return true;
  return false;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  while (!text.empty())
    if (const std::string_view part = take_until(text, separator); !part.empty()) parts.push_back(part);
  return parts;
}

std::string size_text(uint64_t bytes) {
  constexpr std::array units{"KiB", "MiB", "GiB", "TiB"};
  if (bytes < 1024) return fmt::format("{} B", bytes);
  const size_t unit = std::min<size_t>((std::bit_width(bytes) - 1) / 10, units.size());
  return fmt::format("{:.1f} {}", static_cast<double>(bytes) / static_cast<double>(uint64_t{1} << (10 * unit)),
                     units[unit - 1]);
}

std::string time_text(uint64_t nanoseconds) {
  const auto time = static_cast<double>(nanoseconds);
  if (time >= 1e9) return fmt::format("{:.2f} s", time / 1e9);
  if (time >= 1e6) return fmt::format("{:.2f} ms", time / 1e6);
  return time >= 1e3 ? fmt::format("{:.2f} us", time / 1e3) : fmt::format("{} ns", nanoseconds);
}

std::string counted(uint64_t count, std::string_view noun, std::string_view irregular_plural) {
  if (count != 1 && !irregular_plural.empty()) return fmt::format("{} {}", count, irregular_plural);
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string shell_word(std::string_view text) {
  const auto is_plain = [](unsigned char c) { return c < 128 && (std::isalnum(c) || std::strchr("%+,-./:=@_", c)); };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return std::string(text);
  const bool is_printable = printable(text) == text;
  std::string word = is_printable ? "'" : "$'";
  for (const unsigned char c : text) {
    if (is_printable)
      word += c == '\'' ? "'\\''" : std::string(1, static_cast<char>(c));
    else
      word += is_plain(c) ? std::string(1, static_cast<char>(c)) : fmt::format("\\x{:02x}", c);
  }
  return word + "'";
}

bool glob_matches(const std::string& pattern, const std::string& text) {
  return fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
}

}  // namespace cudump
