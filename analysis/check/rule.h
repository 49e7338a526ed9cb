// A rule watches the model of one process. Each is a file in rules/, and a line in check.cpp.
#pragma once

#include "analysis/check/findings.h"
#include "analysis/check/tensor_scout.h"

namespace cudump::check {

using model::Allocation;
using model::Occasion;
using model::Operation;

struct RuleKind;

struct Setting {
  const RuleKind& kind;
  Run& run;
  const Process& process;
  const model::ProcessState& state;
  const std::optional<TensorScout>& scout;
  EffectReader& effects;          // not the one that drives the model
  Findings &findings, &possible;  // the same under --possible
};

class Rule : public model::Observer {
 public:
  explicit Rule(const Setting& setting) : setting_(setting) {}

  // The process has no more calls.
  virtual void finish() {}

  // Which of these it has, so that it is spared the others.
  struct Hears {
    bool before, meet, after, freed;
  } hears{};

 protected:
  const model::Memory& memory() const { return setting_.state.memory(); }
  const model::Handles& handles() const { return setting_.state.handles(); }
  const model::Tensors& tensors() const { return setting_.state.tensors(); }
  const model::Order& order() const { return setting_.state.order(); }
  const ObjectTracker& objects() const { return setting_.state.objects(); }
  bool is_certain() const;
  // It failed, and not through earlier work, for want of a context, or as an ordinary answer.
  bool was_refused(const Call& call) const;

  struct Freed {
    std::string what;
    std::string_view made, ended;  // roles
    uint64_t made_by, ended_by;
  };
  // If some of these addresses were once good and are no longer.
  std::optional<Freed> freed_at(const Occasion& occasion, const model::Target& target, uint64_t begin,
                                uint64_t end) const;

  Finding finding(uint64_t seq, std::string message) const;
  // A message has no address in it, so that repeats make one row.
  void report(const Call& call, std::string message,
              std::initializer_list<std::pair<std::string_view, uint64_t>> mentions = {});
  // The same, and mentions the call that put the operation into a graph.
  void report(const Operation& operation, const Occasion& occasion, std::string message,
              std::initializer_list<std::pair<std::string_view, uint64_t>> mentions = {});

  // For one that the rule has filled in itself. It counts as only possible unless it says that it is certain.
  void add_finding(const Call& call, Finding found,
                   std::initializer_list<std::pair<std::string_view, uint64_t>> mentions);

  Setting setting_;

 private:
  void add(const Call& call, Finding found, const std::function<std::vector<Mention>()>& mention);
};

// How much of a process's calls a rule must have seen.
enum class Needs : uint8_t { one_call, all_so_far, all };
enum class Asked : uint8_t { always, with_possible, with_leaks };

struct RuleKind {
  std::string_view id;
  std::string_view summary;
  Needs needs;
  std::unique_ptr<Rule> (*make)(const Setting&);
  Asked asked = Asked::always;
  // A text log may lack threads, kernels' parameters and the end of the run.
  bool judges_logs = true;
  // If it is only for processes that were recorded in some way.
  bool (*concerns)(const Process&) = nullptr;
};

template <class Of>
std::unique_ptr<Rule> make(const Setting& setting) {
  using model::Observer;
  auto rule = std::make_unique<Of>(setting);
  rule->hears = {!std::is_same_v<decltype(&Of::before), decltype(&Observer::before)>,
                 !std::is_same_v<decltype(&Of::meet), decltype(&Observer::meet)>,
                 !std::is_same_v<decltype(&Of::after), decltype(&Observer::after)>,
                 !std::is_same_v<decltype(&Of::freed), decltype(&Observer::freed)>};
  return rule;
}

// "1 byte", "12 bytes"
std::string bytes_text(uint64_t count);
// "a pinned allocation of 64 bytes"
std::string allocation_text(const Allocation& allocation);
// "reads", "writes", "uses"
std::string_view verb_text(const Operation& operation);
std::string kernel_text(const Operation& launch);
std::string short_kernel_text(const Kernel* kernel);

extern const RuleKind out_of_bounds, small_pitch, misaligned, null_pointer, use_after_free, double_free, wrong_free,
    destroyed_handle, foreign_context, dangling_parameter, possibly_dangling_parameter, race, possible_race,
    tensor_race, freed_tensor, not_finite, unwritten_copy, possibly_unwritten_copy, sticky_error, hang, possible_hang,
    failed_call, leak;

}  // namespace cudump::check
