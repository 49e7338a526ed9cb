#include "analysis/calls/leaves.h"

#include <algorithm>
#include <cstring>

#include "analysis/model/address_space.h"
#include "base/text.h"
#include "formatters/render/value_text.h"

namespace cudump {
namespace {

// Stands for any address that is not in an allocation.
constexpr uint64_t some_address = 0xadd4e55add4e55;
constexpr size_t no_index = SIZE_MAX;
constexpr Value an_address{Kind::text, no_type, 0, "(an address)"};

}  // namespace

LeafPlan::LeafPlan(const Function& planned, const std::string& known_as, std::span<const ArgumentKey> left_out)
    : function(planned), name(known_as), hash(hash_of(name)) {
  for (const Member& argument : function.arguments)
    positions.push_back(mix(hash_of(function.family), hash_of(argument.name)));
  for (const ArgumentKey& key : left_out)
    if (key.matches(function)) ignored.push_back(&key);
}

[[gnu::always_inline]] inline void CallLeaves::add(uint64_t position, uint64_t value, const Value& shown,
                                                   ObjectId object, bool opaque) {
  if (leaf_count_ == leaves_.size()) [[unlikely]]
    leaves_.resize(2 * leaf_count_);
  // Field by field: copying a Leaf whole would read back what was just stored in parts, and stall.
  Leaf& leaf = leaves_[leaf_count_++];
  leaf.position = position;
  leaf.value = value;
  leaf.object = object;
  leaf.opaque = opaque;
  leaf.in_parameters = in_parameters_;
  leaf.host_address = false;
  leaf.upper_half = false;
  if (described_) [[unlikely]]
    describe(shown);
}

[[gnu::noinline]] void CallLeaves::describe(const Value& shown) {
  texts_.push_back({path_, ValueText(*process_)(shown), argument_});
}

// Most values are small numbers, and most other parameters are structs or pointers.
[[gnu::always_inline]] inline void CallLeaves::walk(const Value& value, const At& at) {
  if (value.kind == Kind::unsigned_int && value.bits <= UINT32_MAX) return add(at.position, value.bits, value);
  if (value.kind == Kind::opaque) return opaque_bytes(value.body, at.position);
  if (value.kind == Kind::device_pointer) return pointer(value, at);
  walk_other(value, at);
}

// A child is reached by a field, or by an index.
[[gnu::always_inline]] inline void CallLeaves::walk_child(const Value& value, const At& parent, uint64_t step,
                                                          std::string_view field, size_t index) {
  if (described_ || !parent.ignored.empty()) return walk_named(value, parent, step, field, index);
  walk(value, {mix(parent.position, step)});
}

inline void CallLeaves::start(const Process& process, ObjectTracker& tracker, Detail detail, Caching caching) {
  process_ = &process;
  tracker_ = &tracker;
  is_digest_ = detail.digest;
  described_ = detail.described;
  caching_ = caching;
  leaf_count_ = cached_pointers_ = kind_ = 0;
  has_addresses_ = parameters_have_addresses_ = false;
  structs_ = nullptr;
  parameters_.bytes = nullptr;
  tensor_uses_.clear();
  texts_.clear();
  short_numbers_.clear();
}

void CallLeaves::list(const Call& call, const LeafPlan& plan, ObjectTracker& tracker, Detail detail, Caching caching) {
  start(*call.process, tracker, detail, caching);
  const bool described = detail.described;
  kernel_ = nullptr;
  subject_ = plan.hash;
  argument_ = result_argument;
  if (described) path_ = "result";
  const uint64_t result_position = 1;
  if (call.finished())
    walk(call.result, {result_position});
  else
    add(result_position, some_address, {Kind::text, no_type, 0, "UNFINISHED"});
  const bool is_plain = !described && call.hidden_arguments == 0 && plan.ignored.empty() &&
                        call.arguments.size() == plan.positions.size();
  for (size_t index = 0, count = call.arguments.size(); index < count; ++index) {
    if (is_plain)
      walk(call.arguments[index], {plan.positions[index]});
    else if (!call.is_hidden(index))
      argument(call, plan, index);
  }
  argument_ = call.arguments.size();
  for_each_entry(call.notes, [&](const Value& name, const Value& note) {
    if (described) path_ = printable(name.body);
    walk(note, {hash_of(name.body)});
  });
}

void CallLeaves::walk_parameters(const Value& parameters, const At& at) {
  Frame frame{kernel_, subject_, at.position, leaf_count_};
  const size_t finds_before = finds();
  walk_items(parameters, at);
  frame.leaves_end = leaf_count_;
  const bool are_plain = !described_ && at.ignored.empty() && !in_parameters_;
  parameters_ = {are_plain ? parameters.body.data() : nullptr, frame, finds() - finds_before};
}

std::optional<CallLeaves::Frame> CallLeaves::frame_around(const Value& parameters) const {
  const Frame& frame = parameters_.frame;
  if (parameters_.bytes != parameters.body.data() || parameters_.finds != finds()) return std::nullopt;
  const auto is_object = [](const Leaf& leaf) { return leaf.object != 0; };
  const bool has_more =
      has_addresses_ || frame.subject != subject_ || std::ranges::any_of(leaves().subspan(frame.leaves_end), is_object);
  return has_more ? std::nullopt : std::optional(frame);
}

void CallLeaves::list_parameters(const SplitLaunch& launch, const Frame& frame, const Process& process,
                                 ObjectTracker& tracker, Caching caching) {
  start(process, tracker, {.digest = true}, caching);
  kernel_ = frame.kernel;
  subject_ = frame.subject;
  kind_ = launch.frame;
  walk_items(launch.parameters, {frame.position});
}

void CallLeaves::keep(const std::function<bool(uint64_t position)>& counts) {
  parameters_.bytes = nullptr;
  size_t kept = 0;
  for (size_t index = 0; index < leaf_count_; ++index) {
    if (!counts(leaves_[index].position)) {
      const auto position = static_cast<uint32_t>(leaves_[index].position);
      std::erase_if(tensor_uses_, [&](const TensorUse& use) { return use.place.position == position; });
      continue;
    }
    if (described_ && kept != index) texts_[kept] = std::move(texts_[index]);
    leaves_[kept++] = leaves_[index];
  }
  leaf_count_ = kept;
  if (described_) texts_.resize(kept);
  std::erase_if(short_numbers_, [&](const ShortNumber& number) { return !counts(number.position); });
}

void CallLeaves::argument(const Call& call, const LeafPlan& plan, size_t index) {
  std::vector<const ArgumentKey*> ignored;
  for (const ArgumentKey* key : plan.ignored) {
    if (key->index_in(*call.function) != index) continue;
    if (key->fields.empty()) return;
    ignored.push_back(key);
  }
  const bool named = index < plan.positions.size();
  argument_ = index;
  if (described_) path_ = named ? std::string(call.argument_name(index)) : std::to_string(index);
  walk(call.arguments[index], {named ? plan.positions[index] : mix(plan.hash, index), ignored, 0});
}

void CallLeaves::walk_named(const Value& value, const At& parent, uint64_t step, std::string_view field, size_t index) {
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

// For an address in cached memory.
[[gnu::always_inline]] inline std::optional<uint64_t> CallLeaves::take_tensor(uint64_t address, uint64_t position,
                                                                              bool typed) {
  ++cached_pointers_;
  const model::Tensor* const tensor = caching_.memory->tensors().alive_at(address);
  if (!tensor) return std::nullopt;
  const uint64_t within = address - tensor->address;
  // Field by field, as for a leaf.
  TensorUse& use = tensor_uses_.emplace_back();
  use.tensor = static_cast<uint32_t>(tensor->number);
  use.is_new = tensor->number > caching_.old_tensors;
  use.place.position = static_cast<uint32_t>(position);
  use.place.within = static_cast<uint32_t>(within);
  use.place.parameter = in_parameters_ ? static_cast<uint16_t>(parameter_) : UINT16_MAX;
  use.place.offset = static_cast<uint16_t>(position - first_position_);
  use.place.typed = typed;
  return within;
}

[[gnu::always_inline]] inline std::optional<uint64_t> CallLeaves::take_cached(uint64_t address, ObjectId allocation,
                                                                              uint64_t position, bool typed) {
  if (!caching_.memory || !caching_.memory->has(allocation)) return std::nullopt;
  const std::optional<uint64_t> within = take_tensor(address, position, typed);
  return within || caching_.names_allocations ? within : some_address;
}

[[gnu::flatten]] void CallLeaves::pointer(const Value& value, const At& at) {
  note_address();
  const auto [object, offset] = tracker_->memory(value.bits);
  const bool typed = value.kind == Kind::device_pointer;
  if (typed) note_host_address(value.bits);
  // What is not a kernel's has the type that the API gives it.
  first_position_ = at.position;
  if (const auto within = take_cached(value.bits, object, at.position, typed || !in_parameters_))
    return add(at.position, *within, *within == some_address ? an_address : value);
  if (object != 0 && (typed || (*tracker_)[object].alive)) return add(at.position, offset, value, object);
  bool is_address = value.kind == Kind::hex && looks_like_host_address(value.bits);
  if (value.kind == Kind::host_pointer || (typed && !in_one_run_)) is_address = value.bits >= smallest_address;
  add(at.position, is_address ? some_address : value.bits, value);
}

// Two 32-bit fields can look like an address. So it must also lie near one that the run has shown, or on the stack.
inline bool CallLeaves::is_host_address(uint64_t word) const {
  const uint64_t high = word >> 32;
  constexpr uint64_t stacks = 0x7ffc;
  return looks_like_host_address(word) && (in_one_run_ || host_regions_[high] != 0 || (high & 0x7fff) >= stacks);
}

void CallLeaves::note_host_address(uint64_t address) {
  const uint64_t high = address >> 32;
  if (high == last_region_ || !looks_like_host_address(address)) return;
  last_region_ = high;
  for (uint64_t near = high - 1; near <= high + 1; ++near) {
    regions_seen_ += host_regions_[near] == 0;
    host_regions_[near] = 1;
  }
}

// The lower half of an address that is aligned to megabytes often reads as a short float.
[[gnu::always_inline]] inline bool CallLeaves::note_short_numbers(uint64_t word, uint64_t position) {
  if (!may_hold_short_number(word) || in_one_run_ || looks_like_host_address(word)) return false;
  const ShortReadings readings = short_readings_.get(mix(word, 0), [&] { return ShortReadings::of(word); });
  const bool has_some = readings.has_any() && tracker_->memory(word).object == 0;
  if (has_some) readings.list(word, position, short_numbers_);
  return has_some;
}

// Each half is a leaf, so that garbage in padding does not hide the 32-bit field beside it.
void CallLeaves::opaque_word(uint64_t word, uint64_t position, size_t offset, size_t size, bool has_offset) {
  note_address();
  ObjectTracker::Place place = word >= smallest_address ? tracker_->memory(word) : ObjectTracker::Place{};
  if (!(*tracker_)[place.object].alive) place = {};
  const bool is_cached = take_cached(word, place.object, position + offset, false).has_value();
  if (is_cached) place = {};
  const bool is_address = place.object != 0 || is_cached || is_host_address(word);
  // Outside a kernel's parameters, a lone word is a register that the function may not use.
  if (has_offset || in_parameters_) note_short_numbers(word, position + offset);
  const size_t length = path_.size();
  for (size_t half = 0; half < size; half += 4) {
    if (described_ && (has_offset || half != 0)) path_ += fmt::format("+{:#x}", offset + half);
    const uint64_t bits = word >> (8 * half) & UINT32_MAX;
    if (place.object != 0)
      add(position + offset + half, half == 0 ? place.offset : 0, an_address, half == 0 ? place.object : 0, true);
    else
      add(position + offset + half, is_address ? some_address : bits,
          is_address ? an_address : Value{Kind::hex, no_type, bits}, 0, true);
    leaves_[leaf_count_ - 1].host_address = is_address && place.object == 0 && !is_cached;
    leaves_[leaf_count_ - 1].upper_half = half != 0;
    if (described_) path_.resize(length);
  }
}

// One that names an object becomes a leaf.
[[gnu::always_inline]] inline WordDigest CallLeaves::digest_word(uint64_t word, uint64_t position) {
  using Next = WordDigest::Next;
  if (const auto [object, offset] = tracker_->memory(word); object != 0 && (*tracker_)[object].alive) {
    if (take_cached(word, object, position, false))
      return {mix(position, some_address), caching_.names_allocations ? Next::digest : Next::revisit};
    add(position, offset, an_address, object, true);
    return {0, Next::digest};
  }
  const Next next = note_short_numbers(word, position) ? Next::digest : Next::nothing;
  return {mix(position, is_host_address(word) ? some_address : word), next};
}

[[gnu::always_inline]] inline void CallLeaves::digest_opaque(std::string_view bytes, uint64_t position) {
  const size_t in_words = bytes.size() - bytes.size() % sizeof(uint64_t);
  const uint64_t rest = load_number(bytes.data() + in_words, bytes.size() - in_words);
  if (!structs_) {
    structs_ = &known_structs_.place(subject_ + kind_);
    structs_->start_launch();
  }
  const uint64_t things_seen = tracker_->memory_changes() + (uint64_t{regions_seen_} << 44);
  const uint64_t circumstances = mix(subject_ + position + reinterpret_cast<uintptr_t>(tracker_), things_seen);
  const uint64_t of_words = structs_->sum(
      bytes.substr(0, in_words), circumstances,
      [&](uint64_t word, size_t offset) { return digest_word(word, position + offset); },
      [&](uint64_t word, size_t offset) { take_tensor(word, position + offset, false); });
  note_short_numbers(rest, position + in_words);
  add(position, of_words + mix(bytes.size(), rest), an_address, 0, true);
}

void CallLeaves::opaque_bytes(std::string_view bytes, uint64_t position) {
  note_address();
  first_position_ = position;
  const size_t known_numbers = short_numbers_.size();
  if (is_digest_) digest_opaque(bytes, position);
  for (size_t offset = 0; !is_digest_ && offset < bytes.size(); offset += sizeof(uint64_t)) {
    const size_t size = std::min(sizeof(uint64_t), bytes.size() - offset);
    const uint64_t word = size == sizeof word ? load<uint64_t>(&bytes[offset]) : load_number(&bytes[offset], size);
    opaque_word(word, position, offset, size, true);
  }
  if (short_numbers_.size() == known_numbers) return;
  // A struct that was built at an odd place on the stack has its stale addresses there too.
  const auto is_half_of_address = [&](const ShortNumber& number) {
    const size_t offset = number.position - position + (number.is_double() ? sizeof(uint32_t) : 0);
    return offset + sizeof(uint64_t) <= bytes.size() && looks_like_host_address(load<uint64_t>(&bytes[offset]));
  };
  const auto own_numbers = short_numbers_.begin() + static_cast<ptrdiff_t>(known_numbers);
  short_numbers_.erase(std::remove_if(own_numbers, short_numbers_.end(), is_half_of_address), short_numbers_.end());
}

uint64_t CallLeaves::signature_hash(const Kernel& kernel) {
  return kernel_hashes_.get(mix(reinterpret_cast<uintptr_t>(&kernel), 0), [&] { return hash_of(kernel.signature); });
}

// cuDNN builds a struct where one of the launch's pointers lay, and overwrites only the upper half of that.
[[gnu::noinline]] void CallLeaves::drop_halves_of_pointers(const Value& parameters, size_t first_number) {
  for_each_child(parameters.items(), [&](const Value& parameter) {
    if (has_body(parameter.kind) || parameter.bits <= UINT32_MAX) return;
    const auto is_its_half = [&](const ShortNumber& number) { return number.bits == (parameter.bits & UINT32_MAX); };
    const auto own_numbers = short_numbers_.begin() + static_cast<ptrdiff_t>(first_number);
    short_numbers_.erase(std::remove_if(own_numbers, short_numbers_.end(), is_its_half), short_numbers_.end());
  });
}

void CallLeaves::walk_items(const Value& list, const At& at) {
  const bool are_parameters = list.kind == Kind::parameters;
  const bool outside = std::exchange(in_parameters_, in_parameters_ || are_parameters);
  const size_t known_numbers = short_numbers_.size();
  size_t count = 0;
  for_each_child(list.items(), [&](const Value& item) {
    if (are_parameters) parameter_ = count;
    walk_child(item, at, count, {}, count);
    ++count;
  });
  if (are_parameters && short_numbers_.size() != known_numbers) drop_halves_of_pointers(list, known_numbers);
  const size_t length = path_.size();
  if (described_) path_ += ".length";
  add(mix(at.position, no_index), count, {Kind::unsigned_int, no_type, count});
  in_parameters_ = outside;
  if (described_) path_.resize(length);
}

void CallLeaves::walk_other(const Value& value, const At& at) {
  switch (value.kind) {
    case Kind::host_pointer:
      if (in_one_run_) return pointer(value, at);
      [[fallthrough]];
    case Kind::unread:
      note_host_address(value.bits);
      return add(at.position, value.bits == 0 ? 0 : some_address, value);
    case Kind::hex: return pointer(value, at);
    case Kind::unsigned_int:
    case Kind::signed_int:
      return in_parameters_ && value.bits > UINT32_MAX ? pointer(value, at) : add(at.position, value.bits, value);
    case Kind::handle: {
      note_host_address(value.bits);
      const ObjectId object = tracker_->handle(value, *process_->schema);
      return add(at.position, object == 0 ? value.bits : 0, value, object);
    }
    case Kind::word:
      first_position_ = at.position;
      return opaque_word(value.bits, at.position, 0, sizeof value.bits, false);
    case Kind::varying: return;
    case Kind::image: return add(at.position, hash_of(value.at(2).body.substr(0, ValueText::short_hash)), value);
    case Kind::kernel: {
      // A kernel is its name: which handle stands for it is the driver's business.
      if (in_one_run_) walk(value.at(0), at);
      const Kernel* kernel = process_->kernel_of(value);
      if (!kernel) return add(at.position, some_address, value);
      const uint64_t hash = signature_hash(*kernel);
      if (!kernel_) {
        kernel_ = kernel;
        subject_ = mix(subject_, hash);
      }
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
        const bool needs_name = described_ || !at.ignored.empty();
        const std::string name = needs_name || !has_body(key.kind) ? ValueText(*process_)(key) : std::string();
        walk_child(entry, at, hash_of(has_body(key.kind) ? key.body : name), name, no_index);
      });
    case Kind::list: return walk_items(value, at);
    case Kind::parameters: return walk_parameters(value, at);
    default: return add(at.position, has_body(value.kind) ? hash_of(value.body) : value.bits, value);
  }
}

}  // namespace cudump
