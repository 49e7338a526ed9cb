#include "trace/read/text_log/vocabulary.h"

namespace cudump::text_log {

const Vocabulary& Vocabulary::built_in() {
  static const Vocabulary vocabulary;
  return vocabulary;
}

Vocabulary::Vocabulary() : schema_(built_in_schema()) {
  for (const Function& function : schema_->functions) {
    functions_[function.name] = &function;
    tables_.insert(table_of(function.name));
  }
  for (size_t id = 0; id < schema_->types.size(); ++id)
    for (const Enumerator& each : schema_->types[id].enumerators)
      enumerators_.try_emplace(each.name, Value{Kind::enumeration, static_cast<TypeId>(id), each.value});
}

const Function* Vocabulary::function(std::string_view name) const {
  const auto found = functions_.find(name);
  return found == functions_.end() ? nullptr : found->second;
}

std::optional<Value> Vocabulary::enumerator(std::string_view name) const {
  const auto found = enumerators_.find(name);
  return found == enumerators_.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace cudump::text_log
