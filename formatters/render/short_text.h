// Fits printable text into a number of a terminal's columns. What is left out becomes "…".
#pragma once

#include <string>
#include <string_view>

namespace cudump {

inline constexpr std::string_view ellipsis = "…";

// Counted at the first byte of a character. From U+3000 on most are wide.
size_t columns_of_byte(char byte);
size_t columns_of(std::string_view text);
std::string shorten(std::string_view text, size_t columns);
// Namespaces go first, since they say the least.
std::string shorten_kernel(std::string_view text, size_t columns);
// A kernel or function with no namespaces and no parameters.
std::string bare_name(std::string_view signature);
// The same, cut short. It takes any text, and gives printable text.
std::string short_name(std::string_view signature);

}  // namespace cudump
