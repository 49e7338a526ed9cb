// Text files as people save them: with a byte order mark, in UTF-16 or UTF-32, with any kind of line end.
#pragma once

#include "trace/files.h"

namespace cudump {

// The text in UTF-8, without its mark. A regular file that is UTF-8 already is mapped, not copied.
// Refuses a file of more than `limit` bytes.
Result<FileBytes> read_text_file(const std::filesystem::path& path, size_t limit);
// The same for bytes in hand. What is broken in UTF-16 or UTF-32 becomes U+FFFD.
FileBytes decode_text(FileBytes file);
// Takes a line off the front, and drops its LF, CRLF or CR.
std::string_view take_line(std::string_view& text);

}  // namespace cudump
