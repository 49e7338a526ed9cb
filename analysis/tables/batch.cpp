#include "analysis/tables/batch.h"

#include <cstring>

namespace cudump::tables {
namespace {

template <class Number>
void append_numbers(std::string& out, const Cell* first, size_t step, size_t count) {
  out.resize(out.size() + count * sizeof(Number));
  char* const start = out.data() + out.size() - count * sizeof(Number);
  for (size_t row = 0; row < count; ++row) {
    const auto number = static_cast<Number>(first[row * step]);
    std::memcpy(start + row * sizeof number, &number, sizeof number);
  }
}

void append_bits(std::string& out, const Cell* first, size_t step, size_t count, Cell clear) {
  for (size_t start = 0; start < count; start += 8) {
    unsigned bits = 0;
    for (size_t row = start; row < std::min(start + 8, count); ++row)
      bits |= unsigned{first[row * step] != clear} << (row - start);
    out += static_cast<char>(bits);
  }
}

}  // namespace

Cell Column::cell_of(const std::string& text) {
  const auto [entry, is_new] = known_.try_emplace(text, known_.size());
  if (is_new) {
    texts += text;
    ends.push_back(static_cast<int32_t>(texts.size()));
  }
  return entry->second;
}

void Column::append(const Cell* first, size_t step, size_t count) {
  if (field.may_be_null) append_bits(presence, first, step, count, no_value);
  if (field.type == Field::Type::flag) return append_bits(values, first, step, count, 0);
  (field.type == Field::Type::int64 ? append_numbers<int64_t> : append_numbers<int32_t>)(values, first, step, count);
}

void Column::clear() {
  for (std::string* buffer : {&values, &presence, &texts}) buffer->clear();
  ends.resize(1);
  known_.clear();
}

Batch::Batch(const char* its_name, std::span<const Field> start, std::span<const Field> rest) : name(its_name) {
  for (const auto& fields : {start, rest})
    for (const Field& field : fields) columns.emplace_back(field);
  waiting_.resize(most_waiting * columns.size());
}

Cell Batch::text(std::string_view column, const std::string& text) {
  Column& found = *std::ranges::find_if(
      columns, [&](const Column& one) { return one.field.name[0] == column[0] && one.field.name == column; });
  return text.empty() && found.field.may_be_null ? no_value : found.cell_of(text);
}

void Batch::finish() {
  for (size_t index = 0; index < columns.size(); ++index)
    columns[index].append(&waiting_[index], columns.size(), waiting_rows_);
  rows += waiting_rows_;
  waiting_rows_ = 0;
}

void Batch::clear() {
  for (Column& column : columns) column.clear();
  rows = 0;
}

size_t Batch::bytes() const {
  size_t bytes = 0;
  for (const Column& column : columns) bytes += column.values.size() + column.texts.size();
  return bytes;
}

}  // namespace cudump::tables
