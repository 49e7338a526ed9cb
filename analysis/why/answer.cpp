#include "analysis/why/answer.h"

#include "base/text.h"
#include "formatters/render/short_text.h"

namespace cudump::why {
namespace {

constexpr size_t most_lines = 25, most_details = 12, most_afterwards = 6, most_suspects = 5, most_holders = 8;
constexpr size_t lines_of_suspect = 3, longest_line = 200;

using Lines = std::vector<std::string>;

std::string ordinal_text(uint64_t number) {
  constexpr std::array<std::string_view, 4> endings{"th", "st", "nd", "rd"};
  const bool is_teen = number / 10 % 10 == 1;
  return fmt::format("{}{}", number, endings[is_teen || number % 10 >= endings.size() ? 0 : number % 10]);
}

void add_at_most(Lines& lines, const Lines& more, size_t most, std::string_view indent) {
  const size_t shown = more.size() <= most ? more.size() : most - 1;
  for (size_t index = 0; index < shown; ++index) lines.push_back(std::string(indent) + more[index]);
  if (shown != more.size())
    lines.push_back(fmt::format("{}... and {} more, which --json gives.", indent, more.size() - shown));
}

Origin origin_of(const Answer& answer, uint64_t seq) {
  const auto found = answer.shown.find(seq);
  return found == answer.shown.end() ? Origin() : found->second.origin;
}

void add_suspect(Lines& lines, const Answer& answer, size_t place) {
  const check::Suspect& launch = answer.suspects[place].launch;
  const bool is_alone = answer.suspects.size() == 1;
  const std::string indent(is_alone ? 2 : 5, ' ');
  std::string text = is_alone ? indent : fmt::format("  {}. ", place + 1);
  text += launch.name() + fmt::format(", call {}", launch.seq);
  if (launch.run_by != launch.seq) text += fmt::format(" in the graph of call {}", launch.run_by);
  if (!launch.stream.empty()) text += " on " + launch.stream;
  if (launch.ordinal != 0) text += fmt::format(", its {} launch", ordinal_text(launch.ordinal));
  if (!launch.shape.empty()) text += "; " + launch.shape;
  if (const size_t others = answer.suspects[place].launches - 1; others != 0)
    text += fmt::format(" (or {})", counted(others, "other launch", "other launches"));
  lines.push_back(text);
  if (const Origin origin = origin_of(answer, launch.seq)) lines.push_back(indent + origin.text());
  const auto weightiest = std::span(launch.evidence).first(std::min<size_t>(launch.evidence.size(), 2));
  if (!weightiest.empty()) lines.push_back(fmt::format("{}{}", indent, fmt::join(weightiest, "; ")));
}

Lines holder_lines(const Answer& answer) {
  if (!answer.tensors_json.empty()) return answer.tensor_rows;
  Lines lines;
  for (const Answer::Holder& holder : answer.holders)
    lines.push_back(
        fmt::format("{:>10} in {:<11} {}", size_text(holder.bytes), counted(holder.blocks, "block"), holder.place));
  return lines;
}

}  // namespace

std::string answer_text(const Answer& answer) {
  Lines lines{answer.summary}, end;
  add_at_most(lines, answer.details, most_details, "  ");
  add_at_most(end, answer.afterwards, most_afterwards, "");
  if (!answer.next.empty()) end.push_back(answer.next);

  const size_t room = most_lines - lines.size() - end.size();
  add_at_most(lines, holder_lines(answer), std::min(room, most_holders), "  ");
  const size_t shown = std::min({answer.suspects.size(), most_suspects, (room - 1) / lines_of_suspect});
  for (size_t place = 0; place < shown; ++place) add_suspect(lines, answer, place);
  if (const size_t rest = answer.suspects.size() - shown; rest != 0)
    lines.push_back(fmt::format("  ... and {}, which --json gives.", counted(rest, "more kernel")));

  std::string text;
  for (const std::string& line : lines) text += shorten(line, longest_line) + '\n';
  for (const std::string& line : end) text += line + '\n';
  return text;
}

std::string answer_json(const Answer& answer) {
  std::string out;
  JsonWriter json(out, JsonWriter::Style::spaced);
  const auto call = [&](uint64_t seq) {
    return [&, seq] { json.raw(answer.shown.contains(seq) ? answer.shown.at(seq).json : "null"); };
  };
  json.open('{');
  json.fields("cause", unless_empty(answer.cause), "summary", answer.summary);
  if (answer.process) answer.process->write_fields(json);
  json.fields("call", call(answer.seq), "details", answer.details);
  json.key("suspects").list(answer.suspects, [&](const Answer::Suspect& one) {
    json.object("kernel", one.launch.name(), "symbol", unless_empty(one.launch.symbol()), "launches", one.launches,
                "ordinal", one.launch.ordinal == 0 ? std::nullopt : std::optional(one.launch.ordinal), "evidence",
                one.launch.evidence, "run_by", one.launch.run_by, "call", call(one.launch.seq));
  });
  if (const auto& place = answer.in_kernel)
    json.key("in_kernel").object("function", place->function, "file", unless_empty(place->file), "line", place->line);
  json.key("holders").list(answer.holders, [&](const Answer::Holder& one) {
    json.object("place", one.place, "bytes", one.bytes, "blocks", one.blocks);
  });
  if (!answer.tensors_json.empty()) json.key("tensors").raw(answer.tensors_json);
  json.fields("afterwards", answer.afterwards, "next", unless_empty(answer.next));
  json.close('}');
  return out + '\n';
}

}  // namespace cudump::why
