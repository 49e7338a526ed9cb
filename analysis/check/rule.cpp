#include "analysis/check/rule.h"

#include "base/text.h"
#include "formatters/render/short_text.h"

namespace cudump::check {
namespace {

using Mentions = std::initializer_list<std::pair<std::string_view, uint64_t>>;

std::vector<Mention> listed(Mentions mentions) {
  std::vector<Mention> list;
  for (const auto& [role, seq] : mentions) list.push_back({std::string(role), seq});
  return list;
}

}  // namespace

bool Rule::is_certain() const { return setting_.kind.asked != Asked::with_possible; }

bool Rule::was_refused(const Call& call) const {
  return call.failed() && !setting_.effects.has(call, Verb::sticks) &&
         !setting_.effects.has(call, Verb::lacks_context) && !setting_.effects.has(call, Verb::answers);
}

std::optional<Rule::Freed> Rule::freed_at(const Occasion& occasion, const model::Target& target, uint64_t begin,
                                          uint64_t end) const {
  const Allocation* allocation = target.allocation;
  if (!allocation || (allocation->size_known && begin >= target.origin + allocation->size)) return std::nullopt;
  // Memory of these two kinds can come back before a graph runs.
  const bool may_return = allocation->allocator == Allocator::graph || allocation->allocator == Allocator::reserved;
  if (may_return && !occasion.runs && occasion.call.succeeded()) return std::nullopt;
  if (allocation->ended() && occasion.call.is_inside_call && occasion.call.end_ticks < allocation->ended_at &&
      allocation->ended_by < occasion.call.seq)
    return std::nullopt;
  if (allocation->ended())
    return Freed{allocation_text(*allocation) + " that was freed", "allocated here", "freed here", allocation->made_by,
                 allocation->ended_by};
  const model::Mapping* mapping =
      allocation->allocator == Allocator::reserved ? memory().first_unmapped(begin, end).second : nullptr;
  if (!mapping) return std::nullopt;
  return Freed{"a mapping that was unmapped", "mapped here", "unmapped here", mapping->made_by, mapping->ended_by};
}

Finding Rule::finding(uint64_t seq, std::string message) const {
  return {std::string(setting_.kind.id), is_certain(), std::move(message), seq, {}, 1, false, {}, &setting_.process};
}

void Rule::add(const Call& call, Finding found, const std::function<std::vector<Mention>()>& mention) {
  // Lines of a log may be missing or out of order, so only the driver's refusal makes it certain.
  found.certain &= !call.process->is_logged || call.failed();
  Findings& findings = found.certain ? setting_.findings : setting_.possible;
  findings.add(std::move(found), call.function->name, mention);
}

void Rule::report(const Call& call, std::string message, Mentions mentions) {
  add_finding(call, finding(call.seq, std::move(message)), mentions);
}

void Rule::add_finding(const Call& call, Finding found, Mentions mentions) {
  add(call, std::move(found), [&] { return listed(mentions); });
}

void Rule::report(const Operation& operation, const Occasion& occasion, std::string message, Mentions mentions) {
  add(occasion.call, finding(occasion.call.seq, std::move(message)), [&] {
    std::vector<Mention> list = listed(mentions);
    if (operation.seq != occasion.call.seq) list.insert(list.begin(), {"put into the graph here", operation.seq});
    return list;
  });
}

std::string bytes_text(uint64_t count) { return counted(count, "byte"); }

std::string allocation_text(const Allocation& allocation) {
  constexpr std::array<std::string_view, static_cast<size_t>(Allocator::graphics) + 1> kinds{
      "an allocation",       "a pitched allocation", "a managed allocation",
      "a pinned allocation", "a registered range",   "a stream-ordered allocation",
      "a pool allocation",   "a graph allocation",   "a reserved range",
      "a mapping",           "an IPC mapping",       "a module global",
      "an external buffer",  "a graphics buffer"};
  const std::string_view kind = kinds[static_cast<size_t>(allocation.allocator)];
  return allocation.size_known ? fmt::format("{} of {}", kind, bytes_text(allocation.size)) : std::string(kind);
}

std::string_view verb_text(const Operation& operation) {
  if (operation.verb == Verb::frees) return "frees";
  return operation.verb == Verb::reads ? "reads" : operation.verb == Verb::writes ? "writes" : "uses";
}

std::string short_kernel_text(const Kernel* kernel) { return kernel ? short_name(kernel->signature) : "a kernel"; }

std::string kernel_text(const Operation& launch) {
  if (!launch.kernel) return "a kernel";
  constexpr size_t longest = 100;
  const std::string& name = launch.kernel->signature;
  return printable(name.size() <= longest ? name : name.substr(0, longest) + "...");
}

}  // namespace cudump::check
