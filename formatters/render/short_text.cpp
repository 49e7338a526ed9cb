#include "formatters/render/short_text.h"

#include <algorithm>
#include <cctype>

#include "base/text.h"

namespace cudump {
namespace {

std::string without_namespaces(std::string_view text) {
  constexpr std::string_view anonymous = "(anonymous namespace)", no_result = "void ";
  std::string bare;
  for (const char byte : text) {
    bare += byte;
    if (bare == no_result || (bare.ends_with(no_result) && bare.find('<') + 1 + no_result.size() == bare.size())) {
      bare.resize(bare.size() - no_result.size());
    } else if (bare.ends_with("::")) {
      size_t start = bare.size() - 2;
      if (std::string_view(bare).substr(0, start).ends_with(anonymous)) start -= anonymous.size();
      while (start > 0 && (std::isalnum(static_cast<unsigned char>(bare[start - 1])) || bare[start - 1] == '_'))
        --start;
      if (start != bare.size() - 2) bare.resize(start);
    }
  }
  return bare;
}

std::string_view without_parameters(std::string_view signature) {
  if (!signature.ends_with(')')) return signature;
  int depth = 0;
  for (size_t at = signature.size() - 1; at > 0; --at) {
    depth += (signature[at] == ')') - (signature[at] == '(');
    if (depth == 0) return signature.substr(0, at);
  }
  return signature;
}

}  // namespace

size_t columns_of_byte(char byte) {
  const auto bits = static_cast<unsigned char>(byte);
  if ((bits & 0xc0) == 0x80) return 0;
  return bits >= 0xe3 ? 2 : 1;
}

size_t columns_of(std::string_view text) {
  size_t columns = 0;
  for (const char byte : text) columns += columns_of_byte(byte);
  return columns;
}

std::string shorten(std::string_view text, size_t columns) {
  if (columns_of(text) <= columns) return std::string(text);
  size_t end = 0;
  for (size_t used = 1; (used += columns_of_byte(text[end])) <= columns;) ++end;
  return std::string(text.substr(0, end)).append(ellipsis);
}

std::string shorten_kernel(std::string_view text, size_t columns) {
  return columns_of(text) <= columns ? std::string(text) : shorten(without_namespaces(text), columns);
}

std::string bare_name(std::string_view signature) { return without_namespaces(without_parameters(signature)); }

std::string short_name(std::string_view signature) {
  constexpr size_t longest = 64;
  return shorten(printable(bare_name(signature)), longest);
}

}  // namespace cudump
