// Finds the kernels and variables that PTX text declares. Bodies are skipped.
#include <algorithm>
#include <cstdint>
#include <optional>
#include <unordered_map>
#include <utility>

#include "base/numbers.h"
#include "modules/symbols.h"

namespace cudump::modules {
namespace {

// Words, directives and single punctuation marks. Empty at the end.
class Tokens {
 public:
  explicit Tokens(std::string_view text) : rest_(text) {
    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
    rest_ = rest_.substr(0, rest_.find('\0'));
    if (rest_.starts_with(byte_order_mark)) rest_.remove_prefix(byte_order_mark.size());
    next();
  }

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

  // Passes the block that the current token opens. Bodies are most of the text, so this makes no tokens.
  bool skip_block() {
    for (size_t depth = 1; !rest_.empty();) {
      const char c = rest_[0];
      if ((c == '/' || c == '"') && skip_comment_or_string()) continue;
      rest_.remove_prefix(1);
      if (c == '{') ++depth;
      if (c == '}' && --depth == 0) return !next().empty();
    }
    return false;
  }

 private:
  static bool in_word(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' || c == '$' ||
           c == '%';
  }

  bool skip_between(std::string_view open, std::string_view close) {
    if (!rest_.starts_with(open)) return false;
    const size_t end = rest_.find(close, open.size());
    rest_.remove_prefix(end == std::string_view::npos ? rest_.size() : end + close.size());
    return true;
  }

  bool skip_comment_or_string() {
    return skip_between("//", "\n") || skip_between("/*", "*/") || skip_between("\"", "\"");
  }

  void skip_blanks() {
    do {
      rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    } while (skip_comment_or_string());
  }

  std::string_view rest_;
  std::string_view token_;
};

// Zero if the text doesn't start with one.
size_t number(std::string_view text) {
  const bool is_hex = text.starts_with("0x") || text.starts_with("0X");
  if (is_hex) text.remove_prefix(2);
  return take_number<uint32_t>(text, is_hex ? 16 : 10).value_or(0);
}

struct Variable {
  std::string_view name;
  std::string_view scalar_type;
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
      variable.size = word == ".f16x2" ? 4 : digits / 8;
      variable.scalar_type = word.substr(1);
    } else if (word == ".texref" || word == ".samplerref" || word == ".surfref") {
      variable.size = 8;
    }
  }
  variable.name = tokens.next();
  variable.size *= lanes;
  if (variable.size == 0 || variable.name.empty()) return std::nullopt;
  variable.alignment = std::max(variable.alignment, variable.size);
  if (lanes > 1 || tokens.peek() == "[") variable.scalar_type = {};
  while (tokens.take("[")) {
    const size_t count = tokens.peek() == "]" ? 0 : number(tokens.next());
    if (!tokens.take("]") || __builtin_mul_overflow(variable.size, count, &variable.size)) return std::nullopt;
  }
  return variable;
}

// The offset of each parameter by its name, and by that of each register that holds its address.
using ParameterPlaces = std::unordered_map<std::string_view, uint32_t>;

std::optional<KernelLayout> read_kernel(Tokens& tokens, ParameterPlaces& places) {
  KernelLayout kernel{.name = std::string(tokens.next())};
  if (kernel.name.empty()) return std::nullopt;
  if (!tokens.take("(")) return kernel;
  for (size_t end = 0; tokens.take(".param"); tokens.take(",")) {
    const auto parameter = read_variable(tokens);
    if (!parameter || parameter->size > UINT16_MAX) return std::nullopt;
    const size_t offset = (end + parameter->alignment - 1) / parameter->alignment * parameter->alignment;
    if (offset > UINT16_MAX) return std::nullopt;
    kernel.parameters.push_back(
        {static_cast<uint32_t>(offset), static_cast<uint32_t>(parameter->size), std::string(parameter->scalar_type)});
    places[parameter->name] = static_cast<uint32_t>(offset);
    end = offset + parameter->size;
  }
  if (!tokens.take(")")) return std::nullopt;
  return kernel;
}

// Reads what follows "ld.param", such as ".v2.u64 {%rd1, %rd2}, [name+8]".
void add_load(Tokens& tokens, const ParameterPlaces& places, std::vector<uint32_t>& loaded) {
  size_t lanes = 1, size = 0;
  while (!tokens.peek().empty() && tokens.peek() != ";" && !tokens.take("[")) {
    const std::string_view word = tokens.next();
    if (word == ".v2" || word == ".v4") lanes = number(word.substr(2));
    if (word.starts_with('.') && word.ends_with("64")) size = sizeof(uint64_t);
  }
  const auto base = places.find(tokens.next());
  const size_t offset = tokens.take("+") ? number(tokens.next()) : 0;
  for (size_t lane = 0; base != places.end() && size != 0 && lane < lanes; ++lane)
    loaded.push_back(static_cast<uint32_t>(base->second + offset + lane * size));
}

std::vector<uint32_t> loads_in_body(Tokens tokens, ParameterPlaces places) {
  std::vector<uint32_t> loaded;
  while (!tokens.peek().empty() && tokens.peek() != ".entry") {
    const std::string_view word = tokens.next();
    if (word == "ld" && tokens.take(".param")) add_load(tokens, places, loaded);
    if (word != "mov" || !(tokens.take(".b64") || tokens.take(".u64"))) continue;
    const std::string_view target = tokens.next();
    if (const auto source = tokens.take(",") ? places.find(tokens.next()) : places.end(); source != places.end())
      places.emplace(target, source->second);
  }
  return loaded;
}

// `start` is the token behind the kernel's parameters. Any function that it calls may be the one that asserts.
bool may_assert(std::string_view text, std::string_view start) {
  if (start.empty() || text.find(assert_function) == std::string_view::npos) return false;
  const std::string_view rest = text.substr(start.begin() - text.begin());
  return rest.substr(0, rest.find(".entry")).find("call") != std::string_view::npos;
}

}  // namespace

bool is_ptx(std::string_view text) { return Tokens(text).peek() == ".version"; }

std::string_view ptx_version(std::string_view text) {
  Tokens tokens(text);
  if (!tokens.take(".version") || tokens.peek().empty()) return {};
  const std::string_view rest = text.substr(tokens.peek().begin() - text.begin(), 8);
  return rest.substr(0, rest.find_first_not_of("0123456789."));
}

std::string_view ptx_target(std::string_view text) {
  Tokens tokens(text);
  while (!tokens.peek().empty() && tokens.next() != ".target") {
  }
  return tokens.peek().starts_with("sm_") ? tokens.peek().substr(3) : "";
}

tl::expected<Symbols, std::string> read_ptx(std::string_view text, std::string_view only_kernel) {
  Tokens tokens(text);
  if (tokens.peek() != ".version") return tl::make_unexpected("the text does not start with .version, as PTX does");
  Symbols symbols;
  if (text.find(only_kernel) == std::string_view::npos) return symbols;
  long depth = 0;
  bool is_extern = false;
  while (!tokens.peek().empty() && depth >= 0) {
    if (tokens.peek() == "{") {
      if (!tokens.skip_block()) return tl::make_unexpected("unbalanced brackets");
      continue;
    }
    const std::string_view token = tokens.next();
    const bool is_defined_here = !is_extern;
    is_extern = token == ".extern";
    if (token == "(") ++depth;
    if (token == "}" || token == ")") --depth;
    if (depth > 0 || !is_defined_here) continue;
    if (token == ".entry") {
      ParameterPlaces places;
      auto kernel = read_kernel(tokens, places);
      if (!kernel) return tl::make_unexpected("malformed .entry declaration");
      if (tokens.peek() == ";") continue;  // A prototype: the definition comes later.
      if (only_kernel.empty()) {
        symbols.kernels.push_back(std::move(*kernel));
      } else if (kernel->name == only_kernel) {
        kernel->can_assert = may_assert(text, tokens.peek());
        kernel->loaded = loads_in_body(tokens, std::move(places));
        return Symbols{.kernels = {std::move(*kernel)}};
      }
    } else if (token == ".global" || token == ".const") {
      // Read even when not wanted, so that a lookup meets the same kernels as a listing.
      const auto variable = read_variable(tokens);
      if (only_kernel.empty() && variable && variable->size > 0) {
        symbols.globals.push_back({std::string(variable->name), variable->size});
      }
    }
  }
  if (depth != 0) return tl::make_unexpected("unbalanced brackets");
  return symbols;
}

}  // namespace cudump::modules
