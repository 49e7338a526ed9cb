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
    const bool is_plugin = content->bytes.starts_with("\177ELF");
    const size_t earlier = loaded->rules_.arguments.size();
    const auto read = is_plugin ? load_plugin : read_toml_file;
    CUDUMP_TRY(read(file, schemas, loaded->rules_));
    for (ArgumentRule& rule : std::span(loaded->rules_.arguments).subspan(earlier)) rule.is_of_plugin = is_plugin;
  }
  return loaded;
}

void UserFormatters::apply(Call& call) {
  call.hidden_arguments = 0;
  if (!changes_parameters() && !changes_arguments()) return;
  if (changes_arguments()) call.body = 0;
  arena_.clear();
  if (!changes_arguments() || rules_of(*call.function).empty()) return lay_out(call, Layouts::all);
  // A plug-in reads numbers, not what another override has made of them. And it may know a struct by its bytes, whether
  // or not the program has debug information.
  Call plain = call;
  lay_out(plain, Layouts::of_files);
  lay_out(call, Layouts::all);
  for (const auto& entry : rules_of(*call.function)) {
    const size_t index = entry.first;
    if (index >= call.arguments.size()) break;
    const bool has_plugin = std::ranges::any_of(entry.second, &ArgumentRule::is_of_plugin);
    const Value value = has_plugin ? plain.arguments[index] : call.arguments[index];
    if (hides(entry.second, 0))
      call.hide(index);
    else
      call.arguments[index] = keep([&](Encoder& out) { write_styled(out, plain, value, entry.second, 0); });
  }
}

Value UserFormatters::keep(const std::function<void(Encoder&)>& write) {
  arena_.push_back(encode(write));
  return decode(arena_.back());
}

void UserFormatters::lay_out(Call& call, Layouts which) {
  if (!changes_parameters()) return;
  for (Value& argument : call.arguments)
    if (has_body(argument.kind) && has_layouts(*call.process, argument, which))
      argument = keep([&](Encoder& out) { write_typed(out, *call.process, argument, which); });
}

const std::map<size_t, UserFormatters::ArgumentRules>& UserFormatters::rules_of(const Function& function) {
  const auto [entry, is_new] = by_function_.try_emplace(&function);
  if (!is_new) return entry->second;
  for (const ArgumentRule& rule : std::views::reverse(rules_.arguments))
    if (const auto index = rule.key.index_in(function)) entry->second[*index].push_back(&rule);
  return entry->second;
}

const KernelLayouts& UserFormatters::layouts_of(const Process& process, const Value& parameters, Layouts which) {
  const Kernel* kernel = process.kernel_of(parameters);
  const auto [entry, is_new] = by_kernel_.try_emplace({kernel, kernel ? kernel->parameters.size() : 0, which});
  KernelLayouts& layouts = entry->second;
  if (!is_new || !kernel) return layouts;
  if (fallback_ && which == Layouts::all) layouts = fallback_(process, parameters.at(0).bits);
  std::map<size_t, const ParameterRule*> strongest;
  for (const ParameterRule& rule : rules_.parameters) {
    if (!kernel_matches(rule.kernel, *kernel)) continue;
    matched_globs_.insert(rule.kernel);
    strongest[rule.index] = &rule;
  }
  for (const auto& [index, rule] : strongest) override_layout(layouts, *kernel, *rule);
  return layouts;
}

void UserFormatters::override_layout(KernelLayouts& layouts, const Kernel& kernel, const ParameterRule& rule) {
  const std::string name = printable(kernel.signature);
  const size_t count = kernel.parameters.size();
  if (rule.index >= count)
    return report(rule.origin,
                  fmt::format("{} has no parameter {}: {} are known, counted from 0", name, rule.index, count));
  const size_t size = kernel.parameters[rule.index].size;
  const bool fits = rule.layout->fits(size);
  if (rule.layout->size != 0 && rule.layout->size != size)
    report(rule.origin, fmt::format("parameter {} of {} {}: its size is {}, and that of the type is {}", rule.index,
                                    name, fits ? "may be misread" : "is left as it is", size, rule.layout->size));
  if (!fits) return;
  layouts.resize(count);
  layouts[rule.index] = rule.layout;
}

bool UserFormatters::has_layouts(const Process& process, const Value& value, Layouts which) {
  if (value.kind == Kind::parameters) return !layouts_of(process, value, which).empty();
  if (!is_container(value)) return false;
  bool found = false;
  for_each_field(value, [&](uint8_t /*index*/, const Value& field) { found |= has_layouts(process, field, which); });
  for_each_child(value, [&](const Value& child) { found |= has_layouts(process, child, which); });
  return found;
}

void UserFormatters::write_typed(Encoder& out, const Process& process, const Value& value, Layouts which) {
  if (!is_container(value)) return write_value(out, value);
  if (value.kind == Kind::parameters) return write_parameters(out, process, value, which);
  rebuild(out, process, value, [&](const auto& /*name*/, const Value& child, const auto& begin) {
    begin();
    write_typed(out, process, child, which);
  });
}

void UserFormatters::write_parameters(Encoder& out, const Process& process, const Value& value, Layouts which) {
  const KernelLayouts& layouts = layouts_of(process, value, which);
  const Kernel* kernel = process.kernel_of(value);
  const size_t known = kernel ? std::min(layouts.size(), kernel->parameters.size()) : 0;
  const auto container = out.open(Kind::parameters);
  write_value(out, value.at(0));
  size_t index = 0;
  for_each_child(value.items(), [&](const Value& parameter) {
    // A parameter that could not be read has no bytes to explain.
    const bool has_bytes = parameter.kind != Kind::unread && parameter.kind != Kind::null && !is_container(parameter);
    const Layout* layout = has_bytes && index < known ? layouts[index].get() : nullptr;
    const std::string bytes = layout ? parameter_bytes(parameter, kernel->parameters[index].size) : "";
    if (layout && layout->fits(bytes.size()))
      layout->write(out, bytes);
    else
      write_value(out, parameter);
    ++index;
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
