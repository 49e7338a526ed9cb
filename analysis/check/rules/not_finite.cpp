#include "analysis/check/rule.h"
#include "analysis/tensors/oddities.h"

namespace cudump::check {
namespace {

std::string message_of(const model::OdditySource& source) {
  constexpr std::array names{"a NaN", "an infinity", "a negative infinity"};
  const std::string who = source.kernel    ? short_kernel_text(source.kernel)
                          : source.is_copy ? "a copy or memset"
                                           : "a graph";
  const std::string_view whence = source.is_given    ? "that it was given"
                                  : source.had_masks ? "from inputs that were finite but for a mask"
                                                     : "from finite inputs";
  if (source.is_copy) return fmt::format("{} wrote {} {}", who, names[source.oddity], whence);
  const std::string type = source.type.empty() ? "its element type is unknown" : fmt::format("read as {}", source.type);
  return fmt::format("{} wrote {} {} ({})", who, names[source.oddity], whence, type);
}

bool is_scanned(const Process& process) { return process.setup.contains("--find-nan"); }

class NotFinite final : public Rule {
 public:
  using Rule::Rule;

  void meet(const Operation& operation, const Occasion& occasion) override {
    if (!occasion.asked || !occasion.runs) return;
    if (operation.verb == Verb::launches) work_.kernel = operation.kernel;
    if (operation.verb == Verb::reads && operation.copy) work_.copied_bytes = operation.range.bytes();
  }

  void after(const Call& call) override {
    if (call.tag(scan_tag) != 0) oddities_.follow(call, work_);
    work_ = {};
  }

  // Only now is it known which came to nothing.
  void finish() override {
    const model::OdditySource* const source = oddities_.first();
    if (!source) return;
    Finding found = finding(source->seq, message_of(*source));
    found.certain = source->is_sure;
    if (source->tensor_size != 0)
      found.tensors.push_back({"into a tensor made", source->tensor_size, source->tensor_stack});
    Findings& findings = found.certain ? setting_.findings : setting_.possible;
    findings.add(std::move(found), "", [] { return std::vector<Mention>(); });
  }

 private:
  model::Oddities oddities_{setting_.run, setting_.process, tensors()};
  model::Oddities::Work work_;
};

}  // namespace

const RuleKind not_finite{"not-finite",      "With run --find-nan: the first launch that makes a NaN or an infinity",
                          Needs::all_so_far, make<NotFinite>,
                          Asked::always,     false,
                          is_scanned};

}  // namespace cudump::check
