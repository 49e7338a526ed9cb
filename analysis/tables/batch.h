// Some rows of a table, column by column, in the buffers that Arrow has for them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

namespace cudump::tables {

// A number, or the index of a text in its column.
using Cell = int64_t;
constexpr Cell no_value = INT64_MIN;

struct Field {
  // Spark has no unsigned types.
  enum class Type : uint8_t { text, int32, int64, flag };

  const char* name;
  Type type;
  bool may_be_null = false;
};

class Column {
 public:
  explicit Column(Field its_field) : field(its_field) {}

  // The text is valid UTF-8.
  Cell cell_of(const std::string& text);
  // Takes every `step`th cell. Only the last use may take a number that is no multiple of eight.
  void append(const Cell* first, size_t step, size_t count);
  void clear();

  Field field;
  std::string values, presence;  // The latter has a bit for each row, if the field may be null.
  // Each distinct text once, and where each ends.
  std::string texts;
  std::vector<int32_t> ends{0};

 private:
  std::unordered_map<std::string, Cell> known_;
};

class Batch {
 public:
  // A row has the cells of `start`, and then those of `rest`.
  Batch(const char* its_name, std::span<const Field> start, std::span<const Field> rest);

  // An empty text is null, where the field may be.
  Cell text(std::string_view column, const std::string& text);
  void add_row(std::span<const Cell> start, std::initializer_list<Cell> rest) {
    Cell* const row = &waiting_[waiting_rows_ * columns.size()];
    std::ranges::copy(rest, std::ranges::copy(start, row).out);
    ++waiting_rows_;
    if (waiting_rows_ == most_waiting) finish();
  }
  // Behind the last row.
  void finish();
  void clear();
  size_t bytes() const;

  const char* name;
  std::vector<Column> columns;
  size_t rows = 0;
  bool is_wanted = false;

 private:
  // Rows are turned into columns while they are still in the processor's nearest cache.
  static constexpr size_t most_waiting = 128;

  std::vector<Cell> waiting_;
  size_t waiting_rows_ = 0;
};

}  // namespace cudump::tables
