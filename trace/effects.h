// What a call does, with no function name in sight. docs/effects.md defines each word.
#pragma once

#include <array>
#include <functional>
#include <memory>

#include "trace/call.h"

// A call's effects are visited in this order.
// clang-format off
#define CUDUMP_VERBS(X) \
  X(queues) X(adds_node) X(creates) X(non_blocking) X(shapes) X(retains) X(destroys) X(allocates) X(frees) X(aliases) \
  X(shares) X(uses) X(reads) X(writes) X(launches) X(sets) X(calls_host) X(records) X(waits_for) X(synchronises) \
  X(sets_context) X(pushes_context) X(pops_context) X(retains_primary) X(releases_primary) X(resets_primary) \
  X(tells_context) X(enables_peer) X(begins_capture) X(redirects_capture) X(ends_capture) X(links) X(embeds) \
  X(enables_node) X(instantiates) X(launches_graph) X(looks_up) X(polls) X(answers) X(sticks) X(lacks_memory) \
  X(lacks_context) X(starts_profile) X(stops_profile) X(names) X(opens_range) X(closes_range) X(marks) \
  X(starts_span) X(ends_span) X(includes)
#define CUDUMP_OPERANDS(X) \
  X(address) X(after) X(array) X(attributes) X(block_x) X(block_y) X(block_z) X(channels) X(context) X(count) \
  X(device) X(element) X(element_of) X(event) X(executable) X(extra) X(from) X(function) X(graph) X(grid_x) \
  X(grid_y) X(grid_z) X(kernel) X(key) X(layer_rows) X(layers) X(level) X(name) X(node) X(object) X(offset) X(owner) \
  X(parameters) X(pitch) X(rows) X(shared) X(size) X(stream) X(value) X(when) X(width) X(x) X(y) X(z) \
  /* Switches: */ \
  X(borrowed) X(cooperative) X(copy) X(counted) X(current) X(each) X(imported) X(in_context) X(in_elements) \
  X(signal) X(undo) X(update) X(waits) X(waits_if_host)
// clang-format on

namespace cudump {

#define CUDUMP_ENUMERATOR(word) word,
#define CUDUMP_OPERAND(word) Operand::word,
enum class Verb : uint8_t { CUDUMP_VERBS(CUDUMP_ENUMERATOR) };
enum class Operand : uint8_t { CUDUMP_OPERANDS(CUDUMP_ENUMERATOR) };
constexpr size_t operand_count = std::array{CUDUMP_OPERANDS(CUDUMP_OPERAND)}.size();
#undef CUDUMP_OPERAND
#undef CUDUMP_ENUMERATOR

std::optional<Verb> verb_named(std::string_view word);
std::optional<Operand> operand_named(std::string_view word);

// What a value stands for: the later side of an in_out, the content of a varying, the handle of a kernel.
inline Value plain_value(Value value) {
  while (value.kind == Kind::in_out || value.kind == Kind::varying || value.kind == Kind::kernel)
    value = value.at(value.kind == Kind::in_out ? 1 : 0);
  return value;
}

// One effect of one call. It lives until the visitor returns.
struct ResolvedEffect {
  Verb verb = Verb::polls;
  std::string_view kind;  // one word or, for `frees`, several with | between
  // Each operand's position in `values`, whose first is null and stands for all that the effect lacks.
  std::array<uint8_t, operand_count> positions{};
  std::vector<Value> values{Value{}};

  // As the trace has it: a kernel still has its definition.
  const Value& recorded(Operand operand) const { return values[positions[static_cast<size_t>(operand)]]; }
  Value operator[](Operand operand) const { return plain_value(recorded(operand)); }
  // True for a switch that is on. False for an operand that is left out, is an output that was not asked for, or was
  // not read.
  bool has(Operand operand) const {
    const Kind held = (*this)[operand].kind;
    return held != Kind::null && held != Kind::unread;
  }
  uint64_t number(Operand operand, uint64_t otherwise = 0) const {
    return has(operand) ? (*this)[operand].bits : otherwise;
  }
  bool has_kind(std::string_view word) const;
};

// Compiles each function's effects when it first meets them, so keep one for all calls, of any number of traces.
// Not for two threads at once, nor for use from inside its own visitor.
class EffectReader {
 public:
  using Visitor = std::function<void(const ResolvedEffect&)>;

  EffectReader();
  EffectReader(EffectReader&& other) noexcept;
  EffectReader& operator=(EffectReader&& other) noexcept;
  ~EffectReader();

  // Failed and unfinished calls are visited too, for what they asked: only a call that succeeded has changed anything.
  template <class Visit>
  void for_each(const Call& call, Visit&& visit) {
    if (call.failed() || !call.function->effects.empty()) evaluate(call, std::ref(visit));
  }
  bool has(const Call& call, Verb verb);

 private:
  class Plans;
  void evaluate(const Call& call, const Visitor& visit);

  std::unique_ptr<Plans> plans_;
};

}  // namespace cudump
