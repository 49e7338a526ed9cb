#include "analysis/memory/report/tensor_report.h"

#include <cmath>

#include "base/text.h"

namespace cudump::memory {
namespace {

std::string rate_text(const Growth& growth, LineId line) {
  const Growth::OfLine* const gain = growth.of_line(line);
  return gain ? fmt::format("+{} a round", size_text(gain->bytes_per_round())) : "";
}

void write_line_fields(JsonWriter& json, const Line& line) { json.fields("place", line.place, "line", line.origin); }

void write_moment_fields(JsonWriter& json, const TensorMoment& moment, const Lines& lines) {
  json.fields("seq", moment.seq, "time_ns", moment.time, "bytes", moment.alive.bytes, "tensors", moment.alive.count,
              "reserved", moment.reserved);
  json.key("lines").list(moment.alive.lines, [&](const Holding& holding) {
    json.open('{');
    write_line_fields(json, lines[holding.line]);
    json.fields("bytes", holding.bytes, "tensors", holding.count);
    json.close('}');
  });
}

void write_rate_fields(JsonWriter& json, uint64_t rounds, uint64_t bytes_per_round, double tensors_per_round) {
  json.fields("rounds", rounds, "bytes_per_round", bytes_per_round);
  json.key("tensors_per_round").raw(fmt::format("{:.6g}", tensors_per_round));
}

}  // namespace

std::string tensors_text(double count) {
  const bool is_whole = count >= 10 || (count >= 0 && count == std::round(count));
  return is_whole ? counted(std::llround(count), "tensor") : fmt::format("{:.2g} tensors", count);
}

std::string moment_text(const TensorMoment& moment) {
  return fmt::format("{} in {}, of {} reserved ({} unused)", size_text(moment.alive.bytes),
                     counted(moment.alive.count, "tensor"), size_text(moment.reserved), size_text(moment.unused()));
}

std::string growth_text(const Growth& growth) {
  return fmt::format("{} and {} more in each round, over {}", size_text(growth.bytes_per_round()),
                     tensors_text(growth.tensors_per_round()), counted(growth.rounds, "round"));
}

std::string loop_line_text(const Growth& growth) {
  const std::string text = growth.loop_line.text();
  std::string_view place = text;
  take_prefix(place, "at ");
  return std::string(place);
}

std::vector<std::string> holding_rows(const Holdings& holdings, const Lines& lines, const Growth* growth) {
  std::vector<std::string> rows;
  for (const Holding& holding : holdings.lines) {
    const std::string rate = growth ? fmt::format("{:>19}  ", rate_text(*growth, holding.line)) : "";
    rows.push_back(fmt::format("{:>10} in {:<13} {}{}", size_text(holding.bytes), counted(holding.count, "tensor"),
                               rate, lines[holding.line].place));
  }
  return rows;
}

void write_moment(JsonWriter& json, const TensorMoment& moment, const Lines& lines) {
  json.open('{');
  write_moment_fields(json, moment, lines);
  json.close('}');
}

void write_refusal(JsonWriter& json, const std::optional<Refusal>& refusal, const Lines& lines) {
  if (!refusal) return json.raw("null");
  json.open('{');
  json.fields("asked", refusal->asked, "line", refusal->line ? lines[*refusal->line].origin : Origin());
  write_moment_fields(json, *refusal, lines);
  json.close('}');
}

void write_growth(JsonWriter& json, const std::optional<Growth>& growth, const Lines& lines) {
  if (!growth) return json.raw("null");
  json.open('{');
  write_rate_fields(json, growth->rounds, growth->bytes_per_round(), growth->tensors_per_round());
  json.fields("round_line", lines[growth->marker].origin, "loop_line", growth->loop_line);
  json.key("lines").list(growth->lines, [&](const Growth::OfLine& line) {
    json.open('{');
    write_line_fields(json, lines[line.line]);
    write_rate_fields(json, line.rounds, line.bytes_per_round(), line.tensors_per_round());
    json.close('}');
  });
  json.close('}');
}

}  // namespace cudump::memory
