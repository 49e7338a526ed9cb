#include "formatters/user/user_formatters.h"

#include <algorithm>
#include <ranges>

#include "base/files.h"
#include "base/text.h"
#include "formatters/render/value_text.h"
#include "trace/format/optional_apis.h"

namespace cudump {
namespace {

bool is_container(const Value& value) { return value.kind == Kind::structure || has_values(value.kind); }

// Copies a container. `write_child(name, child, begin)` calls begin() and writes a value, or leaves a named child out.
template <class WriteChild>
void rebuild(Encoder& out, const Process& process, const Value& value, const WriteChild& write_child) {
  const ValueText text(process);
  const auto container = out.open(value.kind, value.type);
  if (value.kind == Kind::structure) {
    for_each_field(value, [&](uint8_t index, const Value& field) {
      write_child(text.field_name(value, index), field, [&] { out.index(index); });
    });
  } else if (value.kind == Kind::map) {
    for_each_entry(value, [&](const Value& key, const Value& entry) {
      write_child(text(key), entry, [&] { write_value(out, key); });
    });
  } else {
    for_each_child(value, [&](const Value& child) { write_child(std::nullopt, child, [] {}); });
  }
  out.close(container);
}

bool hides(const std::vector<const ArgumentRule*>& rules, size_t depth) {
  const auto strongest =
      std::ranges::find(rules, depth, [](const ArgumentRule* rule) { return rule->key.fields.size(); });
  return strongest != rules.end() && !(*strongest)->style;
}

}  // namespace

Result<std::unique_ptr<UserFormatters>> UserFormatters::load(const std::vector<std::string>& files,
                                                             std::span<const Process* const> processes) {
  auto loaded = std::make_unique<UserFormatters>();
  if (files.empty()) return loaded;
  const Schema built_in = Schema::parse(full_schema_text()).value();
  std::vector<const Schema*> schemas;
  for (const Process* process : processes) {
    if (process->schema && std::ranges::count(schemas, process->schema.get()) == 0)
      schemas.push_back(process->schema.get());
  }
  schemas.push_back(&built_in);
  for (const std::string& file : files) {
    const auto content = map_file(file);
    if (!content) return tl::unexpected(content.error());
    const auto read = content->bytes.starts_with("\177ELF") ? load_plugin : read_toml_file;
    if (const auto done = read(file, schemas, loaded->rules_); !done) return tl::unexpected(done.error());
  }
  return loaded;
}

void UserFormatters::apply(Call& call) {
  call.hidden_arguments = 0;
  if (is_empty()) return;
  call.body = 0;
  arena_.clear();
  const auto keep = [&](const auto& write) { return decode(arena_.emplace_back(encode(write))); };
  if (!rules_.parameters.empty()) {
    for (Value& argument : call.arguments)
      if (is_container(argument)) argument = keep([&](Encoder& out) { write_typed(out, *call.process, argument); });
  }
  if (rules_.arguments.empty()) return;
  const auto& by_index = rules_of(*call.function);
  if (by_index.empty()) return;
  // A plug-in reads numbers, not what another override has made of them.
  const Call plain = call;
  for (const auto& entry : by_index) {
    const size_t index = entry.first;
    if (index >= call.arguments.size()) break;
    if (hides(entry.second, 0))
      call.hide(index);
    else
      call.arguments[index] =
          keep([&](Encoder& out) { write_styled(out, plain, plain.arguments[index], entry.second, 0); });
  }
}

const std::map<size_t, UserFormatters::ArgumentRules>& UserFormatters::rules_of(const Function& function) {
  const auto [entry, is_new] = by_function_.try_emplace(&function);
  if (!is_new) return entry->second;
  for (const ArgumentRule& rule : std::views::reverse(rules_.arguments))
    if (const auto index = rule.key.index_in(function)) entry->second[*index].push_back(&rule);
  return entry->second;
}

const std::map<size_t, const ParameterRule*>& UserFormatters::rules_of(const Kernel& kernel) {
  const auto [entry, is_new] = by_kernel_.try_emplace(&kernel);
  if (!is_new) return entry->second;
  for (const ParameterRule& rule : rules_.parameters) {
    if (!kernel_matches(rule.kernel, kernel)) continue;
    matched_globs_.insert(rule.kernel);
    if (rule.index < kernel.parameters.size())
      entry->second[rule.index] = &rule;
    else
      report(rule.origin, fmt::format("{} has no parameter {}: {} are known, counted from 0",
                                      printable(kernel.signature), rule.index, kernel.parameters.size()));
  }
  return entry->second;
}

void UserFormatters::write_typed(Encoder& out, const Process& process, const Value& value) {
  if (!is_container(value)) return write_value(out, value);
  if (const Kernel* kernel = value.kind == Kind::parameters ? process.kernel_of(value) : nullptr)
    return write_parameters(out, *kernel, value);
  rebuild(out, process, value, [&](const auto& /*name*/, const Value& child, const auto& begin) {
    begin();
    write_typed(out, process, child);
  });
}

void UserFormatters::write_parameters(Encoder& out, const Kernel& kernel, const Value& value) {
  const auto& rules = rules_of(kernel);
  const auto container = out.open(Kind::parameters);
  write_value(out, value.at(0));
  size_t next = 0;
  for_each_child(value.items(), [&](const Value& parameter) {
    const size_t index = next++;
    const auto rule = rules.find(index);
    // A parameter that could not be read has no bytes to explain.
    if (rule == rules.end() || parameter.kind == Kind::unread || parameter.kind == Kind::null ||
        is_container(parameter))
      return write_value(out, parameter);
    const auto written = rule->second->layout.write(out, parameter_bytes(parameter, kernel.parameters[index].size));
    if (written) return;
    report(rule->second->origin,
           fmt::format("parameter {} of {} is left as it is: {}", index, printable(kernel.signature), written.error()));
    write_value(out, parameter);
  });
  out.close(container);
}

void UserFormatters::write_styled(Encoder& out, const Call& call, const Value& value, const ArgumentRules& rules,
                                  size_t depth) {
  ArgumentRules deeper;
  for (const ArgumentRule* rule : rules) {
    if (rule->key.fields.size() > depth) {
      deeper.push_back(rule);
    } else if (rule->style) {
      const size_t before = out.size();
      if (const auto styled = rule->style(out, call, value); !styled) report(rule->origin, styled.error());
      if (out.size() != before) return;
    }
  }
  if (deeper.empty() || !is_container(value)) return write_value(out, value);
  rebuild(out, *call.process, value,
          [&](const std::optional<std::string>& name, const Value& child, const auto& begin) {
            if (!name) return write_styled(out, call, child, deeper, depth);
            ArgumentRules named = deeper;
            std::erase_if(named, [&](const ArgumentRule* rule) { return rule->key.fields[depth] != *name; });
            if (hides(named, depth + 1)) return;
            begin();
            write_styled(out, call, child, named, depth + 1);
          });
}

void UserFormatters::report_unused() {
  for (const ParameterRule& rule : rules_.parameters) {
    if (matched_globs_.insert(rule.kernel).second)
      report(rule.origin, fmt::format("no launched kernel matches \"{}\"", printable(rule.kernel)));
  }
}

void UserFormatters::report(const std::string& origin, const std::string& problem) {
  if (reported_origins_.insert(origin).second) problems_.push_back(fmt::format("{}: {}", origin, problem));
}

}  // namespace cudump
