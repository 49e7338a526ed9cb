// Loops as text and JSON.
#include <utility>

#include "analysis/fold/fold.h"
#include "base/text.h"

namespace cudump {

void append_folded(std::string& out, const Folded& item, size_t indent) {
  out.append(indent, ' ');
  if (!item.call) out.append("repeat ").append(std::to_string(item.count)).append(" times");
  if (item.call || (item.body.size() == 1 && item.body.front().call)) {
    if (!item.call) out += ": ";
    std::string_view lines = (item.call ? item : item.body.front()).call->text;
    out.append(indent == 0 ? std::exchange(lines, {}) : take_until(lines, '\n')) += '\n';
    while (!lines.empty()) out.append(indent, ' ').append(take_until(lines, '\n')) += '\n';
    return;
  }
  out += " {\n";
  for (const Folded& child : item.body) append_folded(out, child, indent + 2);
  out.append(indent, ' ').append("}\n");
}

void write_json(JsonWriter& json, const Folded& item) {
  if (item.call) return json.raw(item.call->text);
  json.open('{');
  json.fields("repeat", item.count, "seq", item.first_seq, "last_seq", item.last_seq);
  item.process->write_fields(json);
  json.fields("tid", item.tid, "body", item.body);
  json.close('}');
}

}  // namespace cudump
