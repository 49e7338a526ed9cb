// What a call does, with no function name in sight. docs/effects.md defines each word.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <optional>

#include "trace/calls/call.h"
#include "trace/effects/words.h"

namespace cudump {

constexpr bool is_wrapping(Kind kind) { return kind == Kind::in_out || kind == Kind::varying || kind == Kind::kernel; }
Value unwrap(const Value& wrapping);

// What a value stands for: the later side of an in_out, the content of a varying, the handle of a kernel.
[[gnu::always_inline]] inline Value plain_value(const Value& value) {
  return is_wrapping(value.kind) ? unwrap(value) : value;
}

// In the order of allocator_kinds.
// clang-format off
enum class Allocator : uint8_t {
  plain, pitched, managed, pinned, registered, stream_ordered, pool, graph, reserved, mapped, ipc, global, external,
  graphics,
};
// clang-format on

struct Allocators {
  uint16_t bits = 0;

  constexpr Allocators(std::initializer_list<Allocator> all = {}) {
    for (const Allocator one : all) bits |= 1U << static_cast<unsigned>(one);
  }
  // From words with | between.
  static Allocators named(std::string_view kinds);
  constexpr bool has(Allocator one) const { return (bits >> static_cast<unsigned>(one) & 1) != 0; }
  Allocator first() const { return bits == 0 ? Allocator::plain : static_cast<Allocator>(std::countr_zero(bits)); }
};

// One effect of one call. It lives until the visitor returns.
struct ResolvedEffect {
  Verb verb = Verb::polls;
  std::string_view kind;  // one word or, for `frees`, several with | between
  Allocators allocators;  // that those words name
  // Each operand's position in `values`, whose first is null and stands for all that the effect lacks.
  std::array<uint8_t, operand_count> positions{};
  std::vector<Value> values{Value{}};

  // As the trace has it: a kernel still has its definition.
  const Value& recorded(Operand operand) const { return values[positions[static_cast<size_t>(operand)]]; }
  Value operator[](Operand operand) const { return plain_value(recorded(operand)); }
  // True for a switch that is on. False for an operand that is left out, is an output that was not asked for, or was
  // not read.
  bool has(Operand operand) const { return is_given((*this)[operand]); }
  uint64_t number(Operand operand, uint64_t otherwise = 0) const {
    const Value value = (*this)[operand];
    return is_given(value) ? value.bits : otherwise;
  }
  bool has_kind(std::string_view word) const;
  static bool is_given(const Value& value) { return value.kind != Kind::null && value.kind != Kind::unread; }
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
  // With `only`, effects of other verbs may be passed over.
  void evaluate(const Call& call, const Visitor& visit, std::optional<Verb> only = {});

  std::unique_ptr<Plans> plans_;
};

// Whether any call of the function can have such an effect, by itself or through the structs that it includes.
bool may_have_effect(const Function& function, const Schema& schema, const std::function<bool(const Effect&)>& is_such);

// Of a `launches` effect, whether they were given one by one or in a block.
Value parameters_of(const ResolvedEffect& launch);

// It failed to find a kernel or the like, which some programs can do without and others cannot.
bool is_probe(const Call& call, EffectReader& effects);

}  // namespace cudump
