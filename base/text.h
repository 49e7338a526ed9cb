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
std::string hex_digits(std::string_view bytes);

// One word for bash, and printable.
std::string shell_word(std::string_view text);
// "1.5 MiB"
std::string size_text(uint64_t bytes);
// "1.50 ms"
std::string time_text(uint64_t nanoseconds);
// "1 call", "2 calls"
std::string counted(uint64_t count, std::string_view noun, std::string_view irregular_plural = {});

// The parts that are not empty.
std::vector<std::string_view> split(std::string_view text, char separator);
// Takes `prefix` off the front, if the text starts with it.
bool take_prefix(std::string_view& text, std::string_view prefix);
// Takes all up to a separator off the front, and drops the separator.
std::string_view take_until(std::string_view& text, char separator);
// Whether `word` is one of the parts.
bool lists(std::string_view words, char separator, std::string_view word);

// Shell-style: *, ? and [set].
bool glob_matches(const std::string& pattern, const std::string& text);

}  // namespace cudump
