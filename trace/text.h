#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace cudump {

// Valid UTF-8 on one line that a terminal shows and does not obey: everything else is escaped as in C.
std::string printable(std::string_view text);
void append_printable(std::string& out, std::string_view text);
// The same between double quotes, with quotes and backslashes escaped too.
void append_quoted(std::string& out, std::string_view text);
// A JSON string. Bytes that are not UTF-8 become U+FFFD.
void append_json_string(std::string& out, std::string_view text);
void append_hex(std::string& out, std::string_view bytes);

// One word for bash, and printable.
std::string shell_word(std::string_view text);
// "1.5 MiB"
std::string size_text(uint64_t bytes);
// "1 call", "2 calls"
std::string counted(uint64_t count, std::string_view noun, std::string_view irregular_plural = {});

// The parts that are not empty.
std::vector<std::string_view> split(std::string_view text, char separator);
// Shell-style: *, ? and [set].
bool glob_matches(const std::string& pattern, const std::string& text);

}  // namespace cudump
