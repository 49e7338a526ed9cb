// Loops as text and JSON.
#include "analysis/fold.h"

namespace cudump {
namespace {

void append_json(std::string& out, const Folded& item) {
  if (item.body.empty()) {
    out += item.text;
    return;
  }
  out += fmt::format(R"({{"repeat":{},"seq":{},"last_seq":{},)", item.count, item.first_seq, item.last_seq);
  item.process->append_json(out);
  out += fmt::format(R"(,"tid":{},"body":[)", item.tid);
  for (const Folded& child : item.body) {
    append_json(out, child);
    out += ',';
  }
  out.back() = ']';
  out += '}';
}

}  // namespace

void append_folded_text(std::string& out, const Folded& item, size_t indent) {
  // The lines of a stack follow that of its call.
  const auto append_lines = [&](std::string_view text) {
    for (size_t end = 0; (end = text.find('\n')) != std::string_view::npos; text.remove_prefix(end + 1))
      (out += text.substr(0, end + 1)).append(indent, ' ');
    (out += text) += '\n';
  };
  out.append(indent, ' ');
  if (item.body.empty()) {
    append_lines(item.text);
  } else if (item.body.size() == 1 && item.body.front().body.empty()) {
    out += fmt::format("repeat {} times: ", item.count);
    append_lines(item.body.front().text);
  } else {
    out += fmt::format("repeat {} times {{\n", item.count);
    for (const Folded& child : item.body) append_folded_text(out, child, indent + 2);
    out.append(indent, ' ') += "}\n";
  }
}

void append_folded_json(std::string& out, const Folded& item) {
  append_json(out, item);
  out += '\n';
}

}  // namespace cudump
