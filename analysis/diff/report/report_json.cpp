
#include "analysis/diff/report/render.h"
#include "base/json.h"

namespace cudump::diff {

// JsonWriter finds each by the type of its argument.

static void write_json(JsonWriter& json, Edit edit) { json.value(edit_name(edit)); }

static void write_json(JsonWriter& json, const ShownCall::Argument& argument) {
  json.object("name", argument.name, "text", argument.text, "changed", argument.changed);
}

static void write_json(JsonWriter& json, const ShownCall& call) {
  json.object("seq", call.seq, "pid", call.process.pid, "rank", call.process.rank, "tid", call.tid, "depth", call.depth,
              "name", call.name, "arguments", call.arguments, "result", call.result, "result_changed",
              call.result_changed, "line", unless_empty(call.origin));
}

static void write_json(JsonWriter& json, Topic topic) { json.value(topic_name(topic)); }

static void write_json(JsonWriter& json, const Reading& reading) {
  json.object("path", reading.path, "before", reading.before, "after", reading.after, "short", reading.is_short);
}

static void write_json(JsonWriter& json, const Change& change) {
  json.open('{');
  json.fields("path", change.path, "before", change.before, "after", change.after, "opaque", change.opaque);
  if (change.reading) json.fields("reading", *change.reading);
  json.close('}');
}

static void write_json(JsonWriter& json, const Row& row) {
  json.object("edit", row.edit, "a", row.a, "b", row.b, "changes", row.changes, "more_changes", row.more_changes);
}

static void write_json(JsonWriter& json, const Hunk& hunk) { json.object("rows", hunk.rows, "goes_on", hunk.goes_on); }

static void write_json(JsonWriter& json, const SummaryRow& row) {
  json.object("edit", row.edit, "function", row.function, "kernel", row.kernel, "change", row.change, "uniform",
              row.uniform, "count", row.count, "first_a", row.first_a, "first_b", row.first_b, "kernel_b", row.kernel_b,
              "line", unless_empty(row.line), "topic", row.topic, "follows", row.follows, "words", row.words);
}

static void write_json(JsonWriter& json, const WorkRow& row) {
  json.object("example", row.example, "subjects", row.subjects, "factor", unless_empty(row.factor));
}

static void write_json(JsonWriter& json, const Placement& placement) {
  json.object("blocks", placement.blocks, "swapped_events", placement.swapped_events);
}

static void write_json(JsonWriter& json, const DataDifference& first) {
  json.object("row", first.row, "is_launch", first.is_launch, "bytes_a", first.bytes_a, "bytes_b", first.bytes_b,
              "inputs_equal", first.inputs_equal(), "arguments_equal", first.arguments_equal, "opaque_equal",
              first.opaque_equal, "capture", first.capture, "is_replaced", first.is_replaced);
}

static void write_json(JsonWriter& json, const DataReport& data) {
  json.object("compared", data.compared, "different", data.different, "one_sided", data.one_sided, "noisy", data.noisy,
              "first", data.first);
}

static void write_json(JsonWriter& json, const RanksReport::Departure& departure) {
  json.object("rank", departure.rank, "host", departure.host, "summary", departure.summary);
}

static void write_json(JsonWriter& json, const RanksReport::Split& split) {
  json.object("function", split.function, "kernel", split.kernel, "path", split.path, "groups", split.groups);
}

static void write_json(JsonWriter& json, const SideInfo& side) {
  json.object("name", side.name, "calls", side.calls, "compared", side.compared, "notices", side.notices);
}

static void write_json(JsonWriter& json, const Report& report) {
  json.object("different", report.different(), "a", report.a, "b", report.b, "setup", report.setup, "same", report.same,
              "changed", report.changed, "removed", report.removed, "inserted", report.inserted, "unrelated",
              report.unrelated, "hunks", report.hunks, "more_hunks", report.more_hunks, "first_result",
              report.first_result, "summary", report.summary, "opaque", report.opaque, "noisy_values",
              report.noisy_values, "data", report.data, "work", report.work, "first_work", report.first_work,
              "placement", report.placement, "other_code", report.other_code);
}

static void write_json(JsonWriter& json, const RanksReport& report) {
  json.object("different", report.different(), "ranks", report.ranks, "silent", report.silent, "typical",
              report.typical, "departures", report.departures, "splits", report.splits, "own_values", report.own_values,
              "notices", report.notices);
}

std::string report_json(const Report& report) { return json_line(report, JsonWriter::Style::spaced); }
std::string report_json(const RanksReport& report) { return json_line(report, JsonWriter::Style::spaced); }

}  // namespace cudump::diff
