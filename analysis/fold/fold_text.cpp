// Loops as text and JSON.
#include "analysis/fold/fold.h"
#include "base/text.h"

namespace cudump {

namespace {

void append_lines(std::string& out, std::string_view lines, size_t indent) {
  if (indent != 0) {
    for (size_t end = lines.find('\n'); end != std::string_view::npos; end = lines.find('\n')) {
      out.append(lines.substr(0, end + 1)).append(indent, ' ');
      lines.remove_prefix(end + 1);
    }
  }
  out.append(lines) += '\n';
}

}  // namespace

void append_folded(std::string& out, const Folded& item, size_t indent) {
  if (indent != 0) out.append(indent, ' ');
  if (item.call) return append_lines(out, item.call->text, indent);
  const fmt::format_int count(item.count);
  out.append("repeat ").append(count.data(), count.size());
  const std::span<const Folded> body = item.body();
  if (body.size() == 1 && body.front().call)
    return append_lines(out.append(" times: "), body.front().call->text, indent);
  out += " times {\n";
  for (const Folded& child : body) append_folded(out, child, indent + 2);
  out.append(indent, ' ').append("}\n");
}

void write_json(JsonWriter& json, const Folded& item) {
  if (item.call) return json.raw(item.call->text);
  json.open('{');
  json.fields("repeat", item.count, "seq", item.first_seq, "last_seq", item.last_seq);
  item.process->write_fields(json);
  json.fields("tid", item.tid, "body", *item.round);
  json.close('}');
}

}  // namespace cudump
