#include "analysis/diff/report_json.h"

#include <concepts>

#include "analysis/diff/report_words.h"
#include "trace/text.h"

namespace cudump::diff {
namespace {

class JsonWriter {
 public:
  std::string write(const Report& report) {
    object("different", report.different(), "a", report.a, "b", report.b, "setup", report.setup, "same", report.same,
           "changed", report.changed, "removed", report.removed, "inserted", report.inserted, "unrelated",
           report.unrelated, "hunks", report.hunks, "more_hunks", report.more_hunks, "first_result",
           report.first_result, "summary", report.summary, "opaque", report.opaque, "noisy_values", report.noisy_values,
           "data", report.data);
    return std::move(out_ += '\n');
  }

  std::string write(const RanksReport& report) {
    object("different", report.different(), "ranks", report.ranks, "silent", report.silent, "typical", report.typical,
           "departures", report.departures, "splits", report.splits, "own_values", report.own_values, "notices",
           report.notices);
    return std::move(out_ += '\n');
  }

 private:
  // Takes names and values in turn.
  template <class... Fields>
  void object(const Fields&... fields) {
    out_ += '{';
    members(fields...);
    out_ += '}';
  }

  template <class First, class... Rest>
  void members(std::string_view name, const First& first, const Rest&... rest) {
    value(name);
    out_ += ": ";
    value(first);
    if constexpr (sizeof...(rest) != 0) {
      out_ += ", ";
      members(rest...);
    }
  }

  template <class Item>
  void value(const std::vector<Item>& items) {
    out_ += '[';
    for (const Item& item : items) {
      if (&item != items.data()) out_ += ", ";
      value(item);
    }
    out_ += ']';
  }

  template <class Item>
  void value(const std::optional<Item>& item) {
    if (item)
      value(*item);
    else
      out_ += "null";
  }

  void value(std::unsigned_integral auto number) { out_ += std::to_string(number); }
  void value(bool flag) { out_ += flag ? "true" : "false"; }
  void value(std::string_view text) { append_json_string(out_, text); }
  void value(Edit edit) { value(edit_name(edit)); }
  void value(const Hunk& hunk) { object("rows", hunk.rows, "goes_on", hunk.goes_on); }

  void value(const ShownCall::Argument& argument) {
    object("name", argument.name, "text", argument.text, "changed", argument.changed);
  }

  void value(const ShownCall& call) {
    object("seq", call.seq, "pid", call.process.pid, "rank", call.process.rank, "tid", call.tid, "depth", call.depth,
           "name", call.name, "arguments", call.arguments, "result", call.result, "result_changed",
           call.result_changed);
  }

  void value(const Change& change) {
    object("path", change.path, "before", change.before, "after", change.after, "opaque", change.opaque);
  }

  void value(const Row& row) {
    object("edit", row.edit, "a", row.a, "b", row.b, "changes", row.changes, "more_changes", row.more_changes);
  }

  void value(const SummaryRow& row) {
    object("edit", row.edit, "function", row.function, "kernel", row.kernel, "change", row.change, "uniform",
           row.uniform, "count", row.count, "first_a", row.first_a, "first_b", row.first_b);
  }

  void value(const DataDifference& first) {
    object("row", first.row, "is_launch", first.is_launch, "bytes_a", first.bytes_a, "bytes_b", first.bytes_b,
           "inputs_equal", first.inputs_equal(), "arguments_equal", first.arguments_equal, "opaque_equal",
           first.opaque_equal, "capture", first.capture);
  }

  void value(const DataReport& data) {
    object("compared", data.compared, "different", data.different, "one_sided", data.one_sided, "noisy", data.noisy,
           "first", data.first);
  }

  void value(const std::set<uint32_t>& ranks) { value(std::vector(ranks.begin(), ranks.end())); }

  void value(const RanksReport::Departure& departure) {
    object("rank", departure.rank, "host", departure.host, "summary", departure.summary);
  }

  void value(const RanksReport::Split& split) {
    object("function", split.function, "kernel", split.kernel, "path", split.path, "groups", split.groups);
  }

  void value(const SideInfo& side) {
    object("name", side.name, "calls", side.calls, "compared", side.compared, "notices", side.notices);
  }

  std::string out_;
};

}  // namespace

std::string report_json(const Report& report) { return JsonWriter().write(report); }

std::string report_json(const RanksReport& report) { return JsonWriter().write(report); }

}  // namespace cudump::diff
