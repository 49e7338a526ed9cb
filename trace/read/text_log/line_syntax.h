// The grammar of a line, with no knowledge of what its names mean.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "trace/format/value.h"

namespace cudump::text_log {

constexpr size_t longest_line = size_t{16} << 20;
constexpr size_t most_arguments = 255;

// A value as it is written. Its views point into the line.
struct Node {
  enum class Shape : uint8_t { atom, string, bytes, list, fields, in_out };

  Shape shape = Shape::atom;
  std::string_view name;    // of the argument, field or note; may be empty
  std::string_view text;    // an atom, or what is between the quotes
  std::string_view remark;  // what is between < and > after an atom, or the size of shortened bytes
  std::vector<Node> children;
};

// What stands before a function's name.
struct Prefix {
  std::optional<uint32_t> rank, pid, tid;
  uint32_t depth = 0;
  bool has_other_text = false;
};

struct CallSyntax {
  std::vector<Node> arguments, notes;
  Node result;
};

Prefix parse_prefix(std::string_view text);
// `text` starts behind the opening parenthesis. False if it is not the rest of a call, or is past a limit.
bool parse_call(std::string_view text, CallSyntax& call);

// The line without terminal codes and no-break spaces. The result may point into `room`.
std::string_view clean_line(std::string_view line, std::string& room);
bool is_name_letter(char letter);
// Decimal, perhaps negative, or hex with 0x.
std::optional<uint64_t> parse_integer(std::string_view text);
// zluda_dump wrote a UUID in lower case, with the bytes of its first three groups reversed. Nothing for other text.
std::optional<std::string> respell_old_uuid(std::string_view text);
std::string unescape(std::string_view text);
std::string bytes_of_hex(std::string_view digits);

}  // namespace cudump::text_log
