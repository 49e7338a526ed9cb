// A struct's fields lie in a row, and an effect may name twenty of them. So each struct is walked only once.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "trace/format/value.h"

namespace cudump {

class FieldIndex {
 public:
  // Before the bytes of a struct that it has seen change.
  void forget() { seen_ = 0; }

  // The value becomes its field. False if it has none.
  bool enter(Value& value, uint8_t index) {
    if (value.kind != Kind::structure) return false;
    const std::vector<const char*>& fields = fields_of(value.body);
    const auto is_wanted = [&](const char* field) { return static_cast<uint8_t>(*field) == index; };
    const bool is_in_place = index < fields.size() && is_wanted(fields[index]);
    const auto found = is_in_place ? fields.begin() + index : std::ranges::find_if(fields, is_wanted);
    if (found == fields.end()) return false;
    std::string_view rest(*found + 1, value.body.end());
    take_value_into(value, rest);
    return true;
  }

 private:
  struct Struct {
    const char* body = nullptr;
    std::vector<const char*> fields;  // each begins with its index
  };

  const std::vector<const char*>& fields_of(std::string_view body) {
    for (size_t place = 0; place < std::min(seen_, recent_.size()); ++place)
      if (recent_[place].body == body.data()) return recent_[place].fields;
    Struct& added = recent_[seen_ % recent_.size()];
    ++seen_;
    added.body = body.data();
    added.fields.clear();
    for (; !body.empty(); skip_value(body)) {
      added.fields.push_back(body.data());
      body.remove_prefix(1);
    }
    return added.fields;
  }

  std::array<Struct, 4> recent_;
  size_t seen_ = 0;
};

}  // namespace cudump
