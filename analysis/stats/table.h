// Named rows of numbers, as text, JSON or CSV.
#pragma once

#include <optional>
#include <vector>

#include "base/json.h"
#include "base/result.h"

namespace cudump {

struct Table {
  struct Column {
    std::string_view name;
    bool is_time = false;
  };
  struct Row {
    std::string name;
    std::vector<std::optional<uint64_t>> numbers;
  };

  std::string_view subject;
  std::vector<Column> columns;
  std::vector<Row> rows = {};

  std::string key(size_t column) const {
    return fmt::format("{}{}", columns[column].name, columns[column].is_time ? "_ns" : "");
  }
};

std::string text_of(const Table& table);
std::string csv_of(const Table& table);
void write_json(JsonWriter& json, const Table& table);

}  // namespace cudump
