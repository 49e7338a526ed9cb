#pragma once

#include <memory>
#include <set>
#include <unordered_map>

#include "trace/format/schema.h"

namespace cudump::text_log {

// The names in this build's schema. It is all that is known of the calls in a log.
class Vocabulary {
 public:
  static const Vocabulary& built_in();

  const std::shared_ptr<const Schema>& schema() const { return schema_; }
  const Function* function(std::string_view name) const;
  // Of kind enumeration.
  std::optional<Value> enumerator(std::string_view name) const;
  // `table` has its braces.
  bool has_table(std::string_view table) const { return tables_.contains(table); }

 private:
  Vocabulary();

  std::shared_ptr<const Schema> schema_;
  std::unordered_map<std::string_view, const Function*> functions_;
  std::unordered_map<std::string_view, Value> enumerators_;
  std::set<std::string_view> tables_;
};

// {TABLE} of {TABLE}::slot, and empty for other names.
inline std::string_view table_of(std::string_view function) {
  return function.starts_with('{') ? function.substr(0, function.find("::")) : std::string_view();
}

}  // namespace cudump::text_log
