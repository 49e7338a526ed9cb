// Finds the kernels and variables that PTX text declares. Bodies are skipped.
#include "sim/image.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>

namespace cudump::sim {
namespace {

// Words, directives and single punctuation marks. Empty at the end.
class Tokens {
 public:
  explicit Tokens(std::string_view text) : rest_(text) { next(); }

  std::string_view peek() const { return token_; }

  std::string_view next() {
    const std::string_view taken = token_;
    skip_blanks();
    size_t length = rest_.empty() ? 0 : 1;
    if (length && (rest_[0] == '.' || in_word(rest_[0]))) {
      while (length < rest_.size() && in_word(rest_[length])) ++length;
    }
    token_ = rest_.substr(0, length);
    rest_.remove_prefix(length);
    return taken;
  }

  bool take(std::string_view token) { return token_ == token && !next().empty(); }

 private:
  static bool in_word(char c) {
    return std::isalnum(static_cast<unsigned char>(c)) || c == '_' || c == '$' || c == '%';
  }

  bool skip_between(std::string_view open, std::string_view close) {
    if (!rest_.starts_with(open)) return false;
    const size_t end = rest_.find(close, open.size());
    rest_.remove_prefix(end == std::string_view::npos ? rest_.size() : end + close.size());
    return true;
  }

  void skip_blanks() {
    do {
      rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    } while (skip_between("//", "\n") || skip_between("/*", "*/") || skip_between("\"", "\""));
  }

  std::string_view rest_;
  std::string_view token_;
};

// Zero if the text doesn't start with one.
size_t number(std::string_view text) {
  uint32_t value = 0;
  std::from_chars(text.data(), text.data() + text.size(), value);
  return value;
}

struct Variable {
  std::string_view name;
  size_t size = 0;
  size_t alignment = 0;
};

// Reads what follows a state space, such as ".align 8 .b8 name[24]".
std::optional<Variable> read_variable(Tokens& tokens) {
  Variable variable;
  bool is_pointer = false;  // After .ptr, an alignment is that of the memory pointed at.
  size_t lanes = 1;
  while (tokens.peek().starts_with('.') || tokens.peek() == "(" || tokens.peek() == ")") {
    const std::string_view word = tokens.next();
    const size_t digits = word.size() > 2 ? number(word.substr(2)) : 0;
    if (word == ".ptr") {
      is_pointer = true;
    } else if (word == ".align") {
      const size_t alignment = number(tokens.next());
      if (!is_pointer) variable.alignment = alignment;
    } else if (digits > 0 && word[1] == 'v') {
      lanes = digits;
    } else if (digits > 0) {
      variable.size = digits / 8;
    }
  }
  variable.name = tokens.next();
  variable.size *= lanes;
  if (variable.size == 0 || variable.name.empty()) return std::nullopt;
  variable.alignment = std::max(variable.alignment, variable.size);
  while (tokens.take("[")) {
    const size_t count = tokens.peek() == "]" ? 0 : number(tokens.next());
    if (!tokens.take("]") || __builtin_mul_overflow(variable.size, count, &variable.size)) return std::nullopt;
  }
  return variable;
}

std::optional<ImageKernel> read_kernel(Tokens& tokens) {
  ImageKernel kernel{.name = std::string(tokens.next())};
  if (kernel.name.empty()) return std::nullopt;
  if (!tokens.take("(")) return kernel;
  for (size_t end = 0; tokens.take(".param"); tokens.take(",")) {
    const auto parameter = read_variable(tokens);
    if (!parameter || parameter->size > UINT16_MAX) return std::nullopt;
    const size_t offset = (end + parameter->alignment - 1) / parameter->alignment * parameter->alignment;
    kernel.parameters.push_back({offset, parameter->size});
    end = offset + parameter->size;
  }
  if (!tokens.take(")")) return std::nullopt;
  return kernel;
}

Image read_ptx(Tokens& tokens) {
  Image image{.format = Image::Format::ptx};
  long depth = 0;
  while (!tokens.peek().empty() && depth >= 0) {
    const std::string_view token = tokens.next();
    if (token == "{" || token == "(") ++depth;
    if (token == "}" || token == ")") --depth;
    if (depth > 0) continue;
    if (token == ".entry") {
      auto kernel = read_kernel(tokens);
      if (!kernel) return {.format = image.format, .error = "error: malformed .entry declaration"};
      image.kernels.push_back(std::move(*kernel));
    } else if (token == ".global" || token == ".const") {
      const auto variable = read_variable(tokens);
      if (variable && variable->size > 0) image.globals.push_back({std::string(variable->name), variable->size});
    }
  }
  if (depth != 0) image.error = "error: unbalanced brackets";
  return image;
}

}  // namespace

Image read_image(const void* data) {
  const auto* text = static_cast<const char*>(data);
  // strncmp, because text may be shorter than a magic number.
  for (const char* magic : {"\177ELF", "\x50\xED\x55\xBA", "\xB1\x43\x62\x46"}) {
    if (std::strncmp(text, magic, 4) == 0) return {.format = Image::Format::binary};
  }
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  Tokens tokens(std::string_view(text).starts_with(byte_order_mark) ? text + byte_order_mark.size() : text);
  if (tokens.peek() != ".version") return {.error = "error: not PTX, a cubin or a fatbin"};
  return read_ptx(tokens);
}

}  // namespace cudump::sim
