#include "analysis/diff/leaves.h"

#include <xxhash.h>

#include <algorithm>

#include "analysis/model/host_address.h"
#include "formatters/render/value_text.h"
#include "trace/text.h"

namespace cudump::diff {
namespace {

// Stands for any address that is not in an allocation.
constexpr uint64_t some_address = 0xadd4e55add4e55;
constexpr size_t no_index = SIZE_MAX;
constexpr Value an_address{Kind::text, no_type, 0, "(an address)"};

bool manages_event(const Function& function, const Schema& schema) {
  const Effect* effect = function.effect(function.hands_out ? "creates" : "destroys");
  return effect && std::any_of(function.arguments.begin(), function.arguments.end(), [&](const Member& argument) {
           const Type* type = schema.type(argument.type);
           return argument.name == effect->operand("object") && type && type->noun == "event";
         });
}

}  // namespace

uint64_t hash_of(std::string_view text) { return XXH3_64bits(text.data(), text.size()); }

const Flattener::Plan& Flattener::plan_of(const Function& function, const Schema& schema) {
  if (const auto found = plans_.find(&function); found != plans_.end()) return found->second;
  const Options& options = rules_.options;
  Plan plan{&function, options.skip_spellings ? &function.family : &function.name};
  plan.hash = hash_of(*plan.name);
  plan.left_out = options.skip_lookups && function.effect("looks_up");
  for (const std::string& glob : options.ignored_functions) plan.left_out |= ArgumentKey{glob}.matches(function);
  plan.polls = function.effect("polls");
  plan.records = function.effect("records");
  const auto destroys_or = [&](std::string_view verb) {
    const auto is_either = [&](const Effect& effect) { return effect.verb == "destroys" || effect.verb == verb; };
    return !function.effects.empty() && std::all_of(function.effects.begin(), function.effects.end(), is_either);
  };
  plan.traits.only_winds_down = destroys_or("synchronises");
  plan.traits.only_releases = destroys_or("frees");
  plan.traits.unknown_slot = function.raw && function.name.starts_with('{');
  plan.left_out |= rules_.pooled_events && manages_event(function, schema);
  plan.traits.prepares_thread =
      function.effects.size() == 1 && (function.effect("sets_context") || function.effect("tells_context"));
  for (const Member& argument : function.arguments)
    plan.positions.push_back(mix(hash_of(function.family), hash_of(argument.name)));
  for (const ArgumentKey& key : options.ignored_arguments)
    if (key.matches(function)) plan.ignored.push_back(&key);
  return plans_[&function] = std::move(plan);
}

void Flattener::observe_recording(const Call& call) {
  effects_.for_each(call, [&](const ResolvedEffect& effect) {
    if (effect.verb != Verb::records) return;
    const Value event = effect[Operand::event];
    if (event.kind != Kind::handle) return;
    if (rules_.pooled_events) return tracker_->renew(event, *process_->schema);
    const uint64_t identity = mix(reinterpret_cast<uintptr_t>(process_), tracker_->handle(event, *process_->schema));
    saw_event_pool_ |= recording_thread_.try_emplace(identity, call.thread).first->second != call.thread;
  });
}

bool Flattener::repeats_context(const Call& call) {
  bool repeats = false;
  uint64_t& current = current_context_[mix(reinterpret_cast<uintptr_t>(process_), call.thread)];
  if (!call.succeeded()) return false;
  effects_.for_each(call, [&](const ResolvedEffect& effect) {
    if (effect.verb == Verb::pushes_context || effect.verb == Verb::pops_context) current = 0;
    if (effect.verb != Verb::sets_context) return;
    const uint64_t context = effect.number(Operand::context);
    repeats = std::exchange(current, context) == context && context != 0;
  });
  return repeats;
}

bool Flattener::is_left_out(const Call& call) {
  if (skipping_below_ && call.depth > *skipping_below_) return true;
  if (call.function->opens_range) return skipping_below_.reset(), plan_->left_out;
  const bool is_poll = plan_->polls && (call.succeeded() || (call.failed() && effects_.has(call, Verb::answers)));
  skipping_below_ = plan_->left_out || is_poll || (rules_.pooled_events && repeats_context(call))
                        ? std::optional(call.depth)
                        : std::nullopt;
  return skipping_below_.has_value();
}

[[gnu::always_inline]] inline void Flattener::add(uint64_t position, uint64_t value, const Value& shown,
                                                  ObjectId object, bool opaque) {
  if (leaf_count_ == leaves_.size()) [[unlikely]]
    leaves_.resize(2 * leaf_count_);
  // Field by field: copying a Leaf whole would read back what was just stored in parts, and stall.
  Leaf& leaf = leaves_[leaf_count_++];
  leaf.position = position, leaf.value = value, leaf.object = object;
  leaf.opaque = opaque, leaf.in_parameters = in_parameters_, leaf.host_address = false;
  if (described_) [[unlikely]]
    describe(shown);
}

[[gnu::noinline]] void Flattener::describe(const Value& shown) {
  texts_.push_back({path_, ValueText(*process_)(shown), argument_});
}

// Most values are small numbers.
[[gnu::always_inline]] inline void Flattener::walk(const Value& value, const At& at) {
  if (value.kind == Kind::unsigned_int && value.bits <= UINT32_MAX) return add(at.position, value.bits, value);
  walk_other(value, at);
}

// A child is reached by a field, or by an index.
[[gnu::always_inline]] inline void Flattener::walk_child(const Value& value, const At& parent, uint64_t step,
                                                         std::string_view field, size_t index) {
  if (described_ || !parent.ignored.empty()) return walk_named(value, parent, step, field, index);
  walk(value, {mix(parent.position, step)});
}

void Flattener::observe(const Call& call) {
  if (process_ != call.process) tracker_ = &objects_[process_ = call.process];
  tracker_->observe(call, effects_);
  if (!plan_ || plan_->function != call.function) plan_ = &plan_of(*call.function, *process_->schema);
  if (plan_->records && call.succeeded()) observe_recording(call);
}

bool Flattener::flatten(const Call& call) {
  const ObjectId known_objects = (process_ == call.process ? *tracker_ : objects_[call.process]).last();
  is_landmark_ = call.function->may_change_objects;
  observe(call);
  const bool is_compared = !is_left_out(call);
  if (is_compared) list_leaves(call, false);
  is_landmark_ |= tracker_->last() != known_objects;
  return is_compared;
}

void Flattener::list_leaves(const Call& call, bool described) {
  described_ = described;
  kernel_ = nullptr;
  subject_ = plan_->hash;
  leaf_count_ = 0;
  texts_.clear();
  argument_ = result_argument;
  if (described) path_ = "result";
  const uint64_t result_position = 1;
  if (call.finished())
    walk(call.result, {result_position});
  else
    add(result_position, some_address, {Kind::text, no_type, 0, "UNFINISHED"});
  const bool is_plain = !described && call.hidden_arguments == 0 && plan_->ignored.empty() &&
                        call.arguments.size() == plan_->positions.size();
  for (size_t index = 0, count = call.arguments.size(); index < count; ++index) {
    if (is_plain)
      walk(call.arguments[index], {plan_->positions[index]});
    else if (!call.is_hidden(index))
      argument(call, index);
  }
  argument_ = call.arguments.size();
  for_each_entry(call.notes, [&](const Value& name, const Value& note) {
    if (described) path_ = printable(name.body);
    walk(note, {hash_of(name.body)});
  });

  if (rules_.noisy.empty() && !rules_.shared) return;
  size_t kept = 0;
  for (size_t index = 0; index < leaf_count_; ++index) {
    const uint64_t position = leaves_[index].position;
    if (rules_.noisy.contains(subject_ + position) || (rules_.shared && !rules_.shared->contains(position))) continue;
    if (described && kept != index) texts_[kept] = std::move(texts_[index]);
    leaves_[kept++] = leaves_[index];
  }
  leaf_count_ = kept;
  if (described) texts_.resize(kept);
}

void Flattener::argument(const Call& call, size_t index) {
  std::vector<const ArgumentKey*> ignored;
  for (const ArgumentKey* key : plan_->ignored) {
    if (key->index_in(*call.function) != index) continue;
    if (key->fields.empty()) return;
    ignored.push_back(key);
  }
  const bool named = index < plan_->positions.size();
  argument_ = index;
  if (described_) path_ = named ? std::string(call.argument_name(index)) : std::to_string(index);
  walk(call.arguments[index], {named ? plan_->positions[index] : mix(plan_->hash, index), ignored, 0});
}

void Flattener::walk_named(const Value& value, const At& parent, uint64_t step, std::string_view field, size_t index) {
  At at = parent;
  at.position = mix(parent.position, step);
  std::vector<const ArgumentKey*> ignored;
  if (!parent.ignored.empty()) {
    const std::string name = index == no_index ? std::string(field) : std::to_string(index);
    for (const ArgumentKey* key : parent.ignored) {
      if (key->fields[parent.depth] != name) continue;
      if (key->fields.size() == parent.depth + 1) return;
      ignored.push_back(key);
    }
    // A key need not name an index: it then goes for every item.
    if (index == no_index || !ignored.empty()) at = {at.position, ignored, parent.depth + 1};
  }
  const size_t length = path_.size();
  if (described_) path_ += index == no_index ? "." + printable(field) : fmt::format("[{}]", index);
  walk(value, at);
  if (described_) path_.resize(length);
}

void Flattener::pointer(const Value& value, const At& at) {
  const auto [object, offset] = tracker_->memory(value.bits);
  const bool typed = value.kind == Kind::device_pointer;
  if (typed) note_host_address(value.bits);
  if (object != 0 && (typed || (*tracker_)[object].alive)) return add(at.position, offset, value, object);
  const bool is_address =
      typed ? value.bits >= smallest_address : value.kind == Kind::hex && looks_like_host_address(value.bits);
  add(at.position, is_address ? some_address : value.bits, value);
}

// Two 32-bit fields can look like an address. So it must also lie near one that the run has shown, or on the stack.
bool Flattener::is_host_address(uint64_t word) const {
  const uint64_t high = word >> 32;
  constexpr uint64_t stacks = 0x7ffc;
  return looks_like_host_address(word) && (host_regions_[high] || (high & 0x7fff) >= stacks);
}

void Flattener::note_host_address(uint64_t address) {
  const uint64_t high = address >> 32;
  if (high == last_region_ || !looks_like_host_address(address)) return;
  last_region_ = high;
  for (uint64_t near = high - 1; near <= high + 1; ++near)
    if (!host_regions_[near]) host_regions_[near] = is_landmark_ = true;
}

// Each half is a leaf, so that garbage in padding does not hide the 32-bit field beside it.
void Flattener::opaque_word(uint64_t word, uint64_t position, size_t offset, size_t size, bool has_offset) {
  ObjectTracker::Place place = word >= smallest_address ? tracker_->memory(word) : ObjectTracker::Place{};
  if (!(*tracker_)[place.object].alive) place = {};
  const bool is_address = place.object != 0 || is_host_address(word);
  const size_t length = path_.size();
  for (size_t half = 0; half < size; half += 4) {
    if (described_ && (has_offset || half != 0)) path_ += fmt::format("+{:#x}", offset + half);
    const uint64_t bits = word >> (8 * half) & UINT32_MAX;
    if (place.object != 0)
      add(position + offset + half, half == 0 ? place.offset : 0, an_address, half == 0 ? place.object : 0, true);
    else
      add(position + offset + half, is_address ? some_address : bits,
          is_address ? an_address : Value{Kind::hex, no_type, bits}, 0, true);
    leaves_[leaf_count_ - 1].host_address = is_address && place.object == 0;
    if (described_) path_.resize(length);
  }
}

uint64_t Flattener::signature_hash(const Kernel& kernel) {
  const auto [entry, is_new] = kernel_hashes_.try_emplace(&kernel);
  if (is_new) entry->second = hash_of(kernel.signature);
  return entry->second;
}

void Flattener::walk_other(const Value& value, const At& at) {
  switch (value.kind) {
    case Kind::host_pointer:
    case Kind::unread:
      note_host_address(value.bits);
      return add(at.position, value.bits == 0 ? 0 : some_address, value);
    case Kind::device_pointer:
    case Kind::hex: return pointer(value, at);
    case Kind::unsigned_int:
    case Kind::signed_int:
      return in_parameters_ && value.bits > UINT32_MAX ? pointer(value, at) : add(at.position, value.bits, value);
    case Kind::handle: {
      note_host_address(value.bits);
      const ObjectId object = tracker_->handle(value, *process_->schema);
      return add(at.position, object == 0 ? value.bits : 0, value, object);
    }
    case Kind::word: return opaque_word(value.bits, at.position, 0, sizeof value.bits, false);
    case Kind::opaque:
      for (size_t offset = 0; offset < value.body.size(); offset += 8) {
        const size_t size = std::min<size_t>(8, value.body.size() - offset);
        opaque_word(size == 8 ? load<uint64_t>(&value.body[offset]) : load_number(&value.body[offset], size),
                    at.position, offset, size, true);
      }
      return;
    case Kind::varying: return;
    case Kind::image: return add(at.position, hash_of(value.at(2).body.substr(0, ValueText::short_hash)), value);
    case Kind::kernel: {
      // A kernel is its name: which handle stands for it is the driver's business.
      const Kernel* kernel = process_->kernel_of(value);
      if (!kernel) return add(at.position, some_address, value);
      const uint64_t hash = signature_hash(*kernel);
      if (!kernel_) kernel_ = kernel, subject_ = mix(subject_, hash);
      return add(at.position, hash, {Kind::text, no_type, 0, kernel->signature});
    }
    case Kind::in_out: walk_child(value.at(0), at, 1, "before", no_index); return walk(value.at(1), at);
    case Kind::structure: {
      const Type* type = process_->schema->type(value.type);
      return for_each_field(value, [&](uint8_t index, const Value& field) {
        const std::string_view name =
            type && index < type->fields.size() ? type->fields[index].name : std::string_view("?");
        walk_child(field, at, hash_of(name), name, no_index);
      });
    }
    case Kind::map:
      return for_each_entry(value, [&](const Value& key, const Value& entry) {
        const std::string name = ValueText(*process_)(key);
        walk_child(entry, at, hash_of(name), name, no_index);
      });
    case Kind::list:
    case Kind::parameters: {
      const bool outside = std::exchange(in_parameters_, in_parameters_ || value.kind == Kind::parameters);
      size_t count = 0;
      for_each_child(value.items(), [&](const Value& item) { walk_child(item, at, count, {}, count), ++count; });
      const size_t length = path_.size();
      if (described_) path_ += ".length";
      add(mix(at.position, no_index), count, {Kind::unsigned_int, no_type, count});
      in_parameters_ = outside;
      return path_.resize(length);
    }
    default: return add(at.position, has_body(value.kind) ? hash_of(value.body) : value.bits, value);
  }
}

}  // namespace cudump::diff
