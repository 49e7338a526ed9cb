#include "trace/read/text_log/line_syntax.h"

#include <algorithm>

#include "base/numbers.h"
#include "base/text.h"
#include "trace/format/record.h"

namespace cudump::text_log {
namespace {

using Shape = Node::Shape;
constexpr size_t nowhere = std::string_view::npos;

std::string_view take_front(std::string_view& text, size_t length) {
  const std::string_view front = text.substr(0, length);
  text.remove_prefix(front.size());
  return front;
}

size_t name_length(std::string_view text) { return std::ranges::find_if_not(text, is_name_letter) - text.begin(); }

bool starts_with_name(std::string_view text) {
  const size_t length = name_length(text);
  return length != 0 && text.substr(length).starts_with(": ");
}

bool may_follow_value(std::string_view text) {
  return text.empty() || text[0] == ',' || text[0] == ')' || text[0] == ']' || text[0] == '}' ||
         text.starts_with(" }") || text.starts_with(" => ");
}

int bracket_step(char letter) {
  return static_cast<int>(letter == '(' || letter == '[' || letter == '{') -
         static_cast<int>(letter == ')' || letter == ']' || letter == '}');
}

class Parser {
 public:
  explicit Parser(std::string_view text) : rest_(text) {}

  bool call(CallSyntax& call) {
    call.arguments.clear();
    call.notes.clear();
    if (!items(call.arguments, ")", 0) || call.arguments.size() > most_arguments) return false;
    skip_spaces();
    if (!take_prefix(rest_, "->")) return false;
    skip_spaces();
    call.result = {Shape::atom, {}, take_front(rest_, rest_.find_first_of(" \t"))};
    while (rest_.starts_with(" [") && starts_with_name(rest_.substr(2)))
      if (take_prefix(rest_, " ["); !items(call.notes, "]", 0)) return false;
    return !call.result.text.empty();
  }

 private:
  void skip_spaces() { take_front(rest_, rest_.find_first_not_of(' ')); }

  bool items(std::vector<Node>& nodes, std::string_view closer, int nesting) {
    for (bool first = true;; first = false) {
      skip_spaces();
      if (take_prefix(rest_, closer)) return true;
      if (!first && !take_prefix(rest_, ",")) return false;
      skip_spaces();
      // zluda_trace writes an item that it does not know as nothing.
      if (closer == "]" && (rest_.starts_with(',') || rest_.starts_with(']'))) continue;
      std::string_view name;
      if (starts_with_name(rest_)) {
        name = take_front(rest_, name_length(rest_));
        take_prefix(rest_, ": ");
      }
      if (!value(nodes.emplace_back(), nesting)) return false;
      nodes.back().name = name;
    }
  }

  bool value(Node& node, int nesting) {
    if (nesting > max_value_nesting || !single_value(node, nesting)) return false;
    if (!take_prefix(rest_, " => ")) return true;
    Node both{Shape::in_out};
    both.children.push_back(std::move(node));
    node = std::move(both);
    return value(node.children.emplace_back(), nesting + 1);
  }

  bool single_value(Node& node, int nesting) {
    if (take_prefix(rest_, "\"")) return string(node);
    if (take_prefix(rest_, "x\"")) return bytes(node);
    const bool is_list = rest_.starts_with('[');
    if (!is_list && (!rest_.starts_with('{') || starts_with_uuid())) return atom(node);
    rest_.remove_prefix(1);
    node.shape = is_list ? Shape::list : Shape::fields;
    return items(node.children, is_list ? "]" : "}", nesting + 1);
  }

  bool starts_with_uuid() const {
    const size_t end = rest_.find_first_not_of("0123456789ABCDEFabcdef-", 1);
    return end != nowhere && end > 1 && rest_[end] == '}';
  }

  // zluda_trace does not escape quotes, so only one that ends the value counts.
  bool string(Node& node) {
    for (size_t at = 0; at < rest_.size(); at += rest_[at] == '\\' ? 2 : 1) {
      if (rest_[at] != '"' || !may_follow_value(rest_.substr(take_dots(at + 1)))) continue;
      node = {Shape::string, {}, rest_.substr(0, at)};
      rest_.remove_prefix(take_dots(at + 1));
      return true;
    }
    return false;
  }

  size_t take_dots(size_t at) const { return rest_.substr(at).starts_with("...") ? at + 3 : at; }

  bool bytes(Node& node) {
    node = {Shape::bytes, {}, take_front(rest_, rest_.find_first_not_of("0123456789abcdefABCDEF"))};
    if (!take_prefix(rest_, "\"")) return false;
    if (!take_prefix(rest_, "...(")) return true;
    node.remark = take_front(rest_, name_length(rest_));
    return take_prefix(rest_, " bytes)");
  }

  bool atom(Node& node) {
    size_t length = 0;
    for (int open = 0; length < rest_.size(); open += bracket_step(rest_[length++]))
      if (open == 0 && (may_follow_value(rest_.substr(length)) || rest_.substr(length).starts_with(" <"))) break;
    node.text = take_front(rest_, length);
    return length != 0 && (!take_prefix(rest_, " <") || remark(node));
  }

  // Operators leave the < and > of a signature unpaired, so what follows tells where it ends.
  bool remark(Node& node) {
    int open = 0;
    for (size_t at = 0; at < rest_.size(); open += bracket_step(rest_[at++])) {
      std::string_view after = rest_.substr(at + 1);
      if (open != 0 || rest_[at] != '>' || !may_follow_value(after)) continue;
      if (take_prefix(after, ", ") && !starts_with_name(after) && !after.starts_with("0x") &&
          !after.starts_with("NULL"))
        continue;
      node.remark = take_front(rest_, at);
      return take_prefix(rest_, ">");
    }
    return false;
  }

  std::string_view rest_;
};

std::optional<uint32_t> column(std::string_view columns, std::string_view label) {
  const size_t at = columns.rfind(label);  // the host comes first, and its name may end like a label
  if (at == nowhere) return std::nullopt;
  columns.remove_prefix(at + label.size());
  return parse_number<uint32_t>(columns.substr(0, name_length(columns)), 10);
}

// The length of the escape sequence that `text` starts with.
size_t escape_length(std::string_view text) {
  if (text.size() < 2) return text.size();
  if (text[1] == '(') return 3;
  if (text[1] != '[') return 2;
  return std::find_if(text.begin() + 2, text.end(), [](char letter) { return letter >= '@'; }) - text.begin() + 1;
}

}  // namespace

bool is_name_letter(char letter) {
  return (letter >= '0' && letter <= '9') || ((letter | 0x20) >= 'a' && (letter | 0x20) <= 'z') || letter == '_';
}

Prefix parse_prefix(std::string_view text) {
  constexpr uint32_t indent = 4;
  Prefix prefix;
  size_t width = 0;
  for (; text.ends_with(' ') || text.ends_with('\t'); text.remove_suffix(1)) width += text.back() == ' ' ? 1 : indent;
  prefix.depth = std::min<size_t>(width / indent, max_call_depth);
  const size_t open = text.rfind('[');
  prefix.has_other_text = !text.empty() && (open == nowhere || !text.ends_with(']'));
  if (text.empty() || prefix.has_other_text) return prefix;
  prefix.rank = column(text.substr(open, text.find("host ", open) - open), "rank ");
  prefix.pid = column(text.substr(open), "pid ");
  prefix.tid = column(text.substr(open), "tid ");
  return prefix;
}

bool parse_call(std::string_view text, CallSyntax& call) { return Parser(text).call(call); }

std::string_view clean_line(std::string_view line, std::string& room) {
  constexpr std::string_view no_break_space = "\xc2\xa0";
  if (line.find('\x1b') == nowhere && line.find(no_break_space) == nowhere) return line;
  room.clear();
  while (!line.empty()) {
    if (line[0] == '\x1b')
      take_front(line, escape_length(line));
    else
      room += take_prefix(line, no_break_space) ? " " : take_front(line, 1);
  }
  return room;
}

std::optional<uint64_t> parse_integer(std::string_view text) {
  if (take_prefix(text, "0x")) return parse_number<uint64_t>(text, 16);
  if (text.starts_with('-')) return parse_number<int64_t>(text);
  return parse_number(text);
}

std::optional<std::string> respell_old_uuid(std::string_view text) {
  constexpr std::string_view shape = "{........-....-....-....-............}";
  const auto fits = [](char letter, char wanted) {
    return wanted == '.' ? std::string_view("0123456789abcdef").find(letter) != nowhere : letter == wanted;
  };
  if (!std::ranges::equal(text, shape, fits) || text.find_first_of("abcdef") == nowhere) return std::nullopt;
  std::string uuid(text);
  for (const auto& [start, digits] : {std::pair<size_t, size_t>{1, 8}, {10, 4}, {15, 4}})
    for (size_t at = 0; at < digits; at += 2) text.copy(&uuid[start + at], 2, start + digits - at - 2);
  for (char& letter : uuid) letter = static_cast<char>(std::toupper(letter));
  return uuid;
}

std::string unescape(std::string_view text) {
  constexpr std::string_view letters = "nrt\"\\", meanings = "\n\r\t\"\\";
  std::string plain;
  while (!text.empty()) {
    plain += take_front(text, text.find('\\'));
    if (!take_prefix(text, "\\")) break;
    if (const size_t known = text.empty() ? nowhere : letters.find(text[0]); known != nowhere) {
      plain += meanings[known];
      text.remove_prefix(1);
    } else if (text.size() >= 3 && text[0] == 'x' && parse_number<uint8_t>(text.substr(1, 2), 16)) {
      plain += bytes_of_hex(take_front(text, 3).substr(1));
    } else {
      plain += '\\';
    }
  }
  return plain;
}

std::string bytes_of_hex(std::string_view digits) {
  std::string bytes;
  while (digits.size() >= 2) bytes += static_cast<char>(parse_number<uint8_t>(take_front(digits, 2), 16).value_or(0));
  return bytes;
}

}  // namespace cudump::text_log
