// Text files as people save them: with a byte order mark, in UTF-16 or UTF-32, with any kind of line end.
#pragma once

#include "base/files.h"

namespace cudump {

// The text in UTF-8, without its mark. A regular file that is UTF-8 already is mapped, not copied.
// Refuses a file of more than `limit` bytes.
Result<FileBytes> read_text_file(const std::filesystem::path& path, size_t limit);
// The same for bytes in hand.
FileBytes decode_text(FileBytes file);
// `encoding` is a name that iconv knows, whose units have `width` bytes. What is broken becomes U+FFFD.
std::string to_utf8(std::string_view bytes, const char* encoding, size_t width);

// Takes a line off the front, and drops its LF, CRLF or CR.
std::string_view take_line(std::string_view& text);

}  // namespace cudump
