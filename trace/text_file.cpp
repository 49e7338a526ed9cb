#include "trace/text_file.h"

#include <algorithm>
#include <array>

#include "trace/text.h"

namespace cudump {
namespace {

using namespace std::string_view_literals;

constexpr uint32_t replacement = 0xfffd;

struct WideEncoding {
  std::string_view mark;
  size_t width;
  bool big_endian;

  uint32_t unit(std::string_view bytes, size_t at) const {
    uint32_t code = 0;
    for (size_t index = 0; index < width; ++index)
      code = code << 8 | static_cast<uint8_t>(bytes[at + (big_endian ? index : width - 1 - index)]);
    return code;
  }

  // With no mark, two ASCII characters at the start tell.
  bool begins(std::string_view bytes) const {
    const auto is_ascii = [&](size_t at) { return unit(bytes, at) != 0 && unit(bytes, at) < 0x80; };
    return bytes.starts_with(mark) || (bytes.size() >= 2 * width && is_ascii(0) && is_ascii(width));
  }
};

// UTF-32 comes first, because its mark begins with that of UTF-16.
constexpr std::array wide_encodings = {WideEncoding{"\xff\xfe\0\0"sv, 4, false},
                                       WideEncoding{"\0\0\xfe\xff"sv, 4, true}, WideEncoding{"\xff\xfe"sv, 2, false},
                                       WideEncoding{"\xfe\xff"sv, 2, true}};

void append_utf8(std::string& out, uint32_t code) {
  if (code < 0x80) return out.push_back(static_cast<char>(code));
  if (code > 0x10ffff || (code >= 0xd800 && code < 0xe000)) code = replacement;
  const int following = 1 + static_cast<int>(code >= 0x800) + static_cast<int>(code >= 0x10000);
  out += static_cast<char>(0xff80U >> following | code >> 6 * following);
  for (int rest = following - 1; rest >= 0; --rest) out += static_cast<char>(0x80 | (code >> 6 * rest & 0x3f));
}

std::string to_utf8(std::string_view bytes, const WideEncoding& encoding) {
  std::string text;
  text.reserve(bytes.size() / encoding.width);
  for (size_t at = 0; at + encoding.width <= bytes.size(); at += encoding.width) {
    uint32_t code = encoding.unit(bytes, at);
    if (encoding.width == 2 && code >> 10 == 0x36 && at + 4 <= bytes.size() &&
        encoding.unit(bytes, at + 2) >> 10 == 0x37) {
      at += 2;
      code = 0x10000 + ((code & 0x3ff) << 10 | (encoding.unit(bytes, at) & 0x3ff));
    }
    append_utf8(text, code);
  }
  if (bytes.size() % encoding.width != 0) append_utf8(text, replacement);
  return text;
}

}  // namespace

FileBytes decode_text(FileBytes file) {
  const auto* wide = std::ranges::find_if(wide_encodings, [&](const auto& one) { return one.begins(file.bytes); });
  if (wide != wide_encodings.end()) file = FileBytes::owning(to_utf8(file.bytes, *wide));
  constexpr std::string_view mark = "\xef\xbb\xbf";
  while (file.bytes.starts_with(mark)) file.bytes.remove_prefix(mark.size());
  // Some Windows tools end a file with Ctrl-Z.
  if (file.bytes.ends_with('\x1a')) file.bytes.remove_suffix(1);
  return file;
}

Result<FileBytes> read_text_file(const std::filesystem::path& path, size_t limit) {
  std::error_code ignored;
  auto file =
      std::filesystem::is_regular_file(path, ignored) ? map_file(path) : read_file(path, limit).map(FileBytes::owning);
  if (!file) return file;
  if (file->bytes.size() > limit)
    return fail("cannot read {}: it has more than {} bytes", printable(path.native()), limit);
  return decode_text(std::move(*file));
}

std::string_view take_line(std::string_view& text) {
  const auto* end = std::ranges::find_if(text, [](char letter) { return letter == '\n' || letter == '\r'; });
  const std::string_view line(text.begin(), end);
  text.remove_prefix(line.size());
  // A CRLF file that was converted once more has CR CR LF.
  for (const std::string_view ending : {"\r\r\n", "\r\n", "\r", "\n"}) {
    if (!text.starts_with(ending)) continue;
    text.remove_prefix(ending.size());
    break;
  }
  return line;
}

}  // namespace cudump
