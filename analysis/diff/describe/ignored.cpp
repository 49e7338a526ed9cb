#include <algorithm>
#include <unordered_set>

#include "analysis/diff/diff.h"

namespace cudump::diff {
namespace {

// The names of export-table slots have two colons of their own.
bool names_argument(std::string_view text) {
  const size_t colon = text.rfind(':');
  return colon != std::string_view::npos && (colon == 0 || text[colon - 1] != ':');
}

Result<> check_declared(const ArgumentKey& key, std::span<Run* const> runs) {
  std::vector<const Schema*> schemas;
  for (const Run* run : runs)
    for (const Process* process : run->processes())
      if (process->schema && std::ranges::count(schemas, process->schema.get()) == 0)
        schemas.push_back(process->schema.get());
  if (!key.argument.empty()) return key.check(schemas);

  std::vector<std::string_view> names;
  for (const Schema* schema : schemas) {
    for (const Function& function : schema->functions) {
      if (key.matches(function)) return {};
      names.insert(names.end(), {function.family, function.name});
    }
  }
  return fail("{}", unknown_name("function", key.function, names));
}

// A function that no header declares is known only from its calls.
bool is_called_undeclared(const ArgumentKey& key, Run& run) {
  const std::unique_ptr<CallSource> source = run.read();
  std::unordered_set<const Function*> seen;
  while (const Call* call = source->next()) {
    const Function& function = *call->function;
    if (!seen.insert(&function).second || !key.matches(function)) continue;
    if (key.argument.empty() || (key.fields.empty() && key.index_in(function))) return true;
  }
  return false;
}

}  // namespace

Result<> add_ignored(const std::string& text, std::span<Run* const> runs, Options& options) {
  const Result<ArgumentKey> key = names_argument(text) ? ArgumentKey::parse(text) : ArgumentKey{text};
  if (!key) return tl::unexpected(key.error());
  if (!check_declared(*key, runs) &&
      std::ranges::none_of(runs, [&](Run* run) { return is_called_undeclared(*key, *run); })) {
    // Again, because a text log knows its processes only once it has been read.
    if (auto declared = check_declared(*key, runs); !declared) return declared;
  }
  if (key->argument.empty())
    options.ignored_functions.push_back(key->function);
  else
    options.ignored_arguments.push_back(*key);
  return {};
}

}  // namespace cudump::diff
