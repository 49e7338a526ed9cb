#include "trace/effects/effects.h"

#include <algorithm>
#include <set>
#include <span>
#include <unordered_map>

#include "base/numbers.h"
#include "base/sorting.h"
#include "base/text.h"
#include "trace/effects/field_index.h"

namespace cudump {
namespace {

// A schema comes with its trace, so it may include without end.
constexpr int max_include_depth = 4;

std::optional<uint8_t> index_of(const std::vector<Member>& members, std::string_view name) {
  for (size_t index = 0; index < members.size() && index <= UINT8_MAX; ++index)
    if (members[index].name == name) return static_cast<uint8_t>(index);
  return std::nullopt;
}

// A step into a struct. Values say which struct they are, so the field is looked up when that changes.
struct Step {
  std::string_view name;
  TypeId type = no_type;
  std::optional<uint8_t> field;
};

struct Path {
  enum class Root : uint8_t { missing, constant, result, member };

  Root root = Root::missing;
  uint8_t member = 0;
  bool optional = false;
  Value constant;
  std::vector<Step> steps;
  // While a batch is visited: the items that are left of the list on this path, and the steps that lead to it.
  std::optional<std::string_view> items;
  size_t steps_to_list = 0;
};

Path compile_path(std::string_view text, const std::vector<Member>& members) {
  Path path;
  if (const auto number = text == "yes" ? 1 : parse_number(text)) {
    path.root = Path::Root::constant;
    path.constant = {Kind::unsigned_int, no_type, *number, {}};
  } else if (text == "returns") {
    path.root = Path::Root::result;
  } else if (const auto member = index_of(members, take_until(text, '.'))) {
    path.root = Path::Root::member;
    path.member = *member;
    while (!text.empty()) path.steps.push_back({take_until(text, '.'), no_type, std::nullopt});
  }
  return path;
}

struct CompiledEffect {
  ResolvedEffect resolved;
  std::vector<Path> paths;  // paths[i] leads to resolved.values[i + 1]
  std::vector<uint64_t> wanted;
  bool wants_flag = false;
  bool batched = false;
  bool depends_on_result = false;

  bool is_wanted(const Value& when) const {
    const auto fits = [&](uint64_t each) { return wants_flag ? (when.bits & each) != 0 : when.bits == each; };
    return ResolvedEffect::is_given(when) && std::ranges::any_of(wanted, fits);
  }
  bool meets_condition() const { return wanted.empty() || is_wanted(resolved[Operand::when]); }
};

using Plan = std::vector<CompiledEffect>;

CompiledEffect compile_effect(Verb verb, const Effect& effect, const std::vector<Member>& members) {
  CompiledEffect compiled;
  compiled.resolved.verb = verb;
  compiled.resolved.kind = effect.operand("kind");
  compiled.resolved.allocators = Allocators::named(compiled.resolved.kind);
  compiled.batched = !effect.operand("each").empty();
  for (const auto& [key, written] : effect.operands) {
    const auto operand = operand_named(key);
    if (!operand) continue;
    std::string_view text = written;
    if (operand == Operand::when) {
      compiled.wants_flag = text.find('&') != std::string_view::npos;
      std::string_view numbers = text;
      text = take_until(numbers, compiled.wants_flag ? '&' : ':');
      while (!numbers.empty()) compiled.wanted.push_back(parse_number(take_until(numbers, '|')).value_or(0));
    }
    compiled.paths.push_back(compile_path(text, members));
    if (operand == Operand::when && !compiled.wanted.empty())
      compiled.depends_on_result = compiled.paths.back().root == Path::Root::result;
    compiled.paths.back().optional = lists(effect.operand("optional"), '|', key);
    compiled.resolved.positions[static_cast<size_t>(*operand)] = static_cast<uint8_t>(compiled.paths.size());
  }
  compiled.resolved.values.resize(compiled.paths.size() + 1);
  return compiled;
}

// Words that only a later cudump knows are left out.
Plan compile(const std::vector<Effect>& effects, const std::vector<Member>& members) {
  Plan plan;
  for (const Effect& effect : effects)
    if (const auto verb = verb_named(effect.verb)) plan.push_back(compile_effect(*verb, effect, members));
  sort_stably(plan, [](const CompiledEffect& a, const CompiledEffect& b) {
    return std::pair(a.batched, a.resolved.verb) < std::pair(b.batched, b.resolved.verb);
  });
  return plan;
}

// Where paths start: at a call's arguments or, if there is one, at a struct's fields.
struct Scope {
  const Call& call;
  const Value* structure;
  int depth;
  const EffectReader::Visitor& visit;
  std::optional<Verb> only;
  FieldIndex& fields;

  // Without resolving it. Every failure has a dozen effects that are for other errors.
  bool may_want(const CompiledEffect& effect) const {
    if (only && effect.resolved.verb != only && effect.resolved.verb != Verb::includes) return false;
    return !effect.depends_on_result || effect.is_wanted(plain_value(call.result));
  }

  bool find_root(const Path& path, Value& value) const {
    switch (path.root) {
      case Path::Root::constant: value = path.constant; return true;
      case Path::Root::result: value = call.result; return true;
      case Path::Root::missing: return false;
      case Path::Root::member: break;
    }
    if (!structure && path.member >= call.arguments.size()) return false;
    value = structure ? *structure : call.arguments[path.member];
    return !structure || fields.enter(value, path.member);
  }

  // In place: to copy a value that has just been written field by field stalls the processor.
  bool follow(Value& value, std::span<Step> steps) const {
    for (Step& step : steps) {
      if (is_wrapping(value.kind)) value = unwrap(value);
      if (value.type != step.type) {
        const Type* type = call.process->schema->type(value.type);
        step = {step.name, value.type, type ? index_of(type->fields, step.name) : std::nullopt};
      }
      if (!step.field || !fields.enter(value, *step.field)) return false;
    }
    return true;
  }

  void find_list(Path& path) const {
    path.items.reset();
    Value value;
    bool is_found = find_root(path, value);
    for (path.steps_to_list = 0; is_found; ++path.steps_to_list) {
      if (const Value list = plain_value(value); list.kind == Kind::list) path.items = list.body;
      if (path.items || path.steps_to_list == path.steps.size()) return;
      is_found = follow(value, std::span(path.steps).subspan(path.steps_to_list, 1));
    }
  }

  bool take_next(Path& path, Value& value) const {
    if (path.items) {
      if (path.items->empty()) return false;
      value = take_value(*path.items);
      return follow(value, std::span(path.steps).subspan(path.steps_to_list));
    }
    return find_root(path, value) && follow(value, path.steps);
  }
};

bool has_items(const CompiledEffect& effect) {
  return std::any_of(effect.paths.begin(), effect.paths.end(),
                     [](const Path& path) { return path.items && !path.items->empty(); });
}

}  // namespace

class EffectReader::Plans {
 public:
  void run_call(const Call& call, const Visitor& visit, std::optional<Verb> only) {
    fields_.forget();
    const Scope scope{call, nullptr, 0, visit, only, fields_};
    run(call.function->effects, call.function->arguments, scope);
    if (call.failed()) run_type(call.result, scope);
  }

 private:
  void run(const std::vector<Effect>& effects, const std::vector<Member>& members, const Scope& scope) {
    if (effects.empty()) return;
    auto& [recent_effects, recent_plan] = recent_[mix(reinterpret_cast<uintptr_t>(&effects), 0) % recent_.size()];
    if (recent_effects != &effects) recent_plan = &plan_of(effects, members, scope);
    recent_effects = &effects;
    Plan& plan = *recent_plan;
    auto effect = plan.begin();
    for (; effect != plan.end() && !effect->batched; ++effect)
      if (scope.may_want(*effect)) apply(*effect, scope);
    if (effect != plan.end()) run_batch({effect, plan.end()}, scope);
  }

  void run_type(const Value& value, const Scope& outer) {
    const Type* type = outer.call.process->schema->type(value.type);
    if (type && outer.depth < max_include_depth)
      run(type->effects, type->fields, {outer.call, &value, outer.depth + 1, outer.visit, outer.only, outer.fields});
  }

  Plan& plan_of(const std::vector<Effect>& effects, const std::vector<Member>& members, const Scope& scope) {
    const auto [entry, is_new] = plans_.try_emplace(&effects);
    if (is_new) {
      schemas_.insert(scope.call.process->schema);
      entry->second = compile(effects, members);
    }
    return entry->second;
  }

  // Item by item, so that each copy's `writes` follows its `reads`.
  void run_batch(std::span<CompiledEffect> effects, const Scope& scope) {
    for (CompiledEffect& effect : effects)
      for (Path& path : effect.paths) scope.find_list(path);
    while (std::any_of(effects.begin(), effects.end(), has_items))
      for (CompiledEffect& effect : effects)
        if (has_items(effect)) apply(effect, scope);
  }

  void apply(CompiledEffect& effect, const Scope& scope) {
    bool complete = true;
    const std::span<const Value> arguments = scope.structure ? std::span<const Value>() : scope.call.arguments;
    Value* resolved = effect.resolved.values.data();
    for (Path& path : effect.paths) {
      ++resolved;
      if (path.root == Path::Root::member && path.member < arguments.size() && path.steps.empty() && !path.items) {
        *resolved = arguments[path.member];
        continue;
      }
      if (scope.take_next(path, *resolved)) continue;
      complete &= path.optional;
      *resolved = {};
    }
    if (!complete || !effect.meets_condition()) return;
    if (effect.resolved.verb != Verb::includes)
      scope.visit(effect.resolved);
    else if (const Value included = effect.resolved[Operand::from]; included.kind == Kind::structure)
      run_type(included, scope);
  }

  std::unordered_map<const std::vector<Effect>*, Plan> plans_;
  std::array<std::pair<const std::vector<Effect>*, Plan*>, 64> recent_{};
  FieldIndex fields_;
  std::set<std::shared_ptr<const Schema>> schemas_;  // plans point into them
};

Value unwrap(const Value& wrapping) {
  Value value = wrapping;
  while (is_wrapping(value.kind)) value = value.at(value.kind == Kind::in_out ? 1 : 0);
  return value;
}

Allocators Allocators::named(std::string_view kinds) {
  Allocators found;
  unsigned index = 0;
  for (const std::string_view name : split(allocator_kinds, ' ')) {
    if (lists(kinds, '|', name)) found.bits |= 1U << index;
    ++index;
  }
  return found;
}

bool ResolvedEffect::has_kind(std::string_view word) const { return lists(kind, '|', word); }

EffectReader::EffectReader() : plans_(std::make_unique<Plans>()) {}
EffectReader::EffectReader(EffectReader&& other) noexcept = default;
EffectReader& EffectReader::operator=(EffectReader&& other) noexcept = default;
EffectReader::~EffectReader() = default;

bool EffectReader::has(const Call& call, Verb verb) {
  bool found = false;
  evaluate(call, [&](const ResolvedEffect& effect) { found |= effect.verb == verb; }, verb);
  return found;
}

bool may_have_effect(const Function& function, const Schema& schema,
                     const std::function<bool(const Effect&)>& is_such) {
  if (std::ranges::any_of(function.effects, is_such)) return true;
  if (!function.effect("includes")) return false;
  std::set<const Type*> reached;
  for (std::vector<const std::vector<Member>*> open{&function.arguments}; !open.empty();) {
    const std::vector<Member>& members = *open.back();
    open.pop_back();
    for (const Member& member : members) {
      const Type* type = schema.type(member.type);
      if (!type || !reached.insert(type).second) continue;
      if (std::ranges::any_of(type->effects, is_such)) return true;
      open.push_back(&type->fields);
    }
  }
  return false;
}

Value parameters_of(const ResolvedEffect& launch) {
  Value given = launch[Operand::parameters];
  for_each_child(launch[Operand::extra], [&](const Value& entry) {
    if (entry.kind == Kind::parameters) given = entry;
  });
  return given;
}

bool is_probe(const Call& call, EffectReader& effects) {
  bool found = false;
  effects.for_each(call, [&](const ResolvedEffect& effect) { found |= effect.has(Operand::probe); });
  return found;
}

void EffectReader::evaluate(const Call& call, const Visitor& visit, std::optional<Verb> only) {
  plans_->run_call(call, visit, only);
}

}  // namespace cudump
