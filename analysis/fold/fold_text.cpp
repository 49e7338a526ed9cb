// Loops as text and JSON.
#include "analysis/fold/fold.h"
#include "base/text.h"

namespace cudump {

std::string folded_text(const Folded& item, size_t indent) {
  const std::string margin(indent, ' ');
  const bool repeats_one_call = item.body.size() == 1 && item.body.front().body.empty();
  if (item.body.empty() || repeats_one_call) {
    std::string_view lines = repeats_one_call ? item.body.front().text : item.text;
    std::string out = repeats_one_call ? fmt::format("{}repeat {} times: ", margin, item.count) : margin;
    out.append(take_until(lines, '\n')).append("\n");
    while (!lines.empty()) out.append(margin).append(take_until(lines, '\n')).append("\n");
    return out;
  }
  std::string out = fmt::format("{}repeat {} times {{\n", margin, item.count);
  for (const Folded& child : item.body) out += folded_text(child, indent + 2);
  return out + margin + "}\n";
}

void write_json(JsonWriter& json, const Folded& item) {
  if (item.body.empty()) return json.raw(item.text);
  json.open('{');
  json.fields("repeat", item.count, "seq", item.first_seq, "last_seq", item.last_seq);
  item.process->write_fields(json);
  json.fields("tid", item.tid, "body", item.body);
  json.close('}');
}

}  // namespace cudump
