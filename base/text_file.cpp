#include "base/text_file.h"

#include <iconv.h>

#include <algorithm>
#include <array>
#include <stdexcept>

#include "base/text.h"

namespace cudump {
namespace {

using namespace std::string_view_literals;

struct WideEncoding {
  const char* name;
  size_t width;
  std::string_view mark;
  std::string_view ascii;  // two letters, with ? for each byte that is not zero
};

// UTF-32 comes first, because its mark begins with that of UTF-16.
constexpr std::array wide_encodings = {WideEncoding{"UTF-32LE", 4, "\xff\xfe\0\0"sv, "?\0\0\0?\0\0\0"sv},
                                       WideEncoding{"UTF-32BE", 4, "\0\0\xfe\xff"sv, "\0\0\0?\0\0\0?"sv},
                                       WideEncoding{"UTF-16LE", 2, "\xff\xfe"sv, "?\0?\0"sv},
                                       WideEncoding{"UTF-16BE", 2, "\xfe\xff"sv, "\0?\0?"sv}};

bool is_in(const WideEncoding& encoding, std::string_view bytes) {
  const auto alike = [](char a, char b) { return (a == 0) == (b == 0); };
  return bytes.starts_with(encoding.mark) ||
         std::ranges::equal(bytes.substr(0, 2 * encoding.width), encoding.ascii, alike);
}

}  // namespace

std::string to_utf8(std::string_view bytes, const char* encoding, size_t width) {
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<intptr_t>(converter) == -1)
    throw std::runtime_error(fmt::format("the C library cannot read {}", encoding));
  constexpr std::string_view replacement = "\ufffd";
  std::string text(2 * bytes.size() + replacement.size(), '\0');
  char *from = const_cast<char*>(bytes.begin()), *to = text.data();
  size_t left = bytes.size(), room = text.size();
  while (iconv(converter, &from, &left, &to, &room) == SIZE_MAX) {
    const size_t broken = std::min(left, width);
    from += broken;
    left -= broken;
    to += replacement.copy(to, room);
    room -= replacement.size();
  }
  iconv_close(converter);
  text.resize(text.size() - room);
  return text;
}

FileBytes decode_text(FileBytes file) {
  const auto* wide = std::ranges::find_if(wide_encodings, [&](const auto& one) { return is_in(one, file.bytes); });
  if (wide != wide_encodings.end()) file = FileBytes::owning(to_utf8(file.bytes, wide->name, wide->width));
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
