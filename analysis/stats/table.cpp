#include "analysis/stats/table.h"

#include "base/text.h"

namespace cudump {
namespace {

// A spreadsheet would run a cell that starts like a formula, even between quotes.
void append_csv_text(std::string& out, std::string_view name) {
  const std::string text = printable(name);
  out += text.find_first_of("=+-@ ") == 0 ? "\"'" : "\"";
  for (const char letter : text) out.append(letter == '"' ? 2 : 1, letter);
  out += '"';
}

}  // namespace

// The name comes last, since a kernel's may be longer than the screen.
std::string text_of(const Table& table) {
  std::string out;
  std::vector<std::vector<std::string>> lines(1);
  for (const Table::Column& column : table.columns) lines.back().emplace_back(column.name);
  for (const Table::Row& row : table.rows) {
    std::vector<std::string>& cells = lines.emplace_back();
    for (size_t column = 0; const auto& number : row.numbers) {
      const bool is_time = table.columns[column++].is_time;
      cells.push_back(!number ? "-" : is_time ? time_text(*number) : std::to_string(*number));
    }
  }
  std::vector<size_t> widths(table.columns.size());
  for (const auto& cells : lines)
    for (size_t column = 0; column < widths.size(); ++column)
      widths[column] = std::max(widths[column], cells[column].size());
  for (size_t line = 0; line < lines.size(); ++line) {
    for (size_t column = 0; column < widths.size(); ++column)
      out += fmt::format("{:>{}}  ", lines[line][column], widths[column]);
    append_printable(out, line == 0 ? table.subject : table.rows[line - 1].name);
    out += '\n';
  }
  return out;
}

void write_json(JsonWriter& json, const Table& table) {
  json.list(table.rows, [&](const Table::Row& row) {
    json.open('{');
    json.fields(table.subject, row.name);
    for (size_t column = 0; column < row.numbers.size(); ++column) json.fields(table.key(column), row.numbers[column]);
    json.close('}');
  });
}

std::string csv_of(const Table& table) {
  std::string out(table.subject);
  for (size_t column = 0; column < table.columns.size(); ++column) out += ',' + table.key(column);
  out += '\n';
  for (const Table::Row& row : table.rows) {
    append_csv_text(out, row.name);
    for (const auto& number : row.numbers) out += number ? fmt::format(",{}", *number) : ",";
    out += '\n';
  }
  return out;
}

}  // namespace cudump
