#include "analysis/calls/call_filter.h"

#include <algorithm>
#include <deque>

#include "analysis/calls/brief.h"
#include "analysis/calls/launch_text.h"
#include "base/text.h"

namespace cudump {
namespace {

Result<> read_ids(std::string_view option, const std::vector<std::string>& texts, std::vector<uint64_t>& ids) {
  for (const std::string& text : texts) {
    const auto id = parse_number(text);
    if (!id) return fail("{} takes an id as cudump show prints it, not \"{}\"", option, text);
    ids.push_back(*id);
  }
  return {};
}

bool allows(const std::vector<uint64_t>& ids, uint64_t id) {
  return ids.empty() || std::ranges::find(ids, id) != ids.end();
}

bool any_matches(const std::vector<std::string>& globs, const std::string& name) {
  return std::ranges::any_of(globs, [&](const std::string& glob) { return glob_matches(glob, name); });
}

}  // namespace

// A failed probe may be why a program did not exit.
bool is_error(const Call& call, EffectReader& effects) {
  return call.failed() && (!effects.has(call, Verb::answers) || (!call.process->exited && is_probe(call, effects)));
}

std::optional<const Kernel*> launched_kernel(const Call& call, EffectReader& effects) {
  std::optional<const Kernel*> kernel;
  bool describes_node = false;
  effects.for_each(call, [&](const ResolvedEffect& effect) {
    describes_node |= effect.verb == Verb::adds_node;
    if (effect.verb != Verb::launches || describes_node || kernel) return;
    kernel = kernel_launched_by(effect, *call.process);
  });
  return kernel;
}

Result<CallFilter> CallFilter::parse(const FilterOptions& options) {
  CallFilter filter;
  filter.options_ = options;
  filter.is_active_ = options != FilterOptions{};
  // Lists with commas, as `run` takes them.
  for (std::vector<std::string>* globs : {&filter.options_.only, &filter.options_.skip})
    for (const std::string& list : std::exchange(*globs, {}))
      for (const std::string_view glob : split(list, ',')) globs->emplace_back(glob);
  return read_ids("--thread", options.threads, filter.threads_)
      .and_then([&] { return read_ids("--process", options.processes, filter.processes_); })
      .and_then([&] { return filter.parse_range(options.range); })
      .map([&] { return std::move(filter); });
}

Result<> CallFilter::parse_range(std::string_view range) {
  const size_t dash = range.find('-');
  const std::string_view from = range.substr(0, dash);
  const std::string_view to = dash == std::string_view::npos ? from : range.substr(dash + 1);
  const auto first = from.empty() ? first_ : parse_number(from), last = to.empty() ? last_ : parse_number(to);
  if (range == "-" || !first || !last)
    return fail("--range takes FROM-TO, FROM-, -TO or one number, not \"{}\"", range);
  first_ = *first;
  last_ = *last;
  if (first_ > last_) return fail("--range {} ends before it starts", range);
  return {};
}

bool CallFilter::accepts(const Function& function) {
  const auto [entry, is_new] = functions_.try_emplace(&function);
  const auto listed = [&](const std::vector<std::string>& globs) {
    return any_matches(globs, function.name) || any_matches(globs, function.family);
  };
  if (is_new) entry->second = (options_.only.empty() || listed(options_.only)) && !listed(options_.skip);
  return entry->second;
}

bool CallFilter::accepts(const Kernel& kernel) {
  const auto [entry, is_new] = kernels_.try_emplace(&kernel);
  if (is_new)
    entry->second = std::ranges::any_of(options_.kernels, [&](const auto& glob) { return kernel.matches(glob); });
  return entry->second;
}

bool CallFilter::names_wanted_kernel(const Value& value, const Process& process) {
  if (const Kernel* kernel = process.kernel_of(value)) return accepts(*kernel);
  bool found = false;
  const auto search = [&](const Value& child) { found = found || names_wanted_kernel(child, process); };
  for_each_field(value, [&](uint8_t, const Value& field) { search(field); });
  for_each_child(value, search);
  return found;
}

void CallFilter::keep_last(uint64_t count, Run& run, bool may_grow) {
  const std::unique_ptr<CallSource> source = run.read_plain();
  const std::optional<uint64_t> all = is_active_ || may_grow ? std::nullopt : source->count();
  if (all) {
    first_ = *all - std::min(*all, count) + 1;
  } else {
    std::deque<uint64_t> latest{first_};  // where to start for each count, of which the last is 0
    seek_start(*source);
    for (Call* call = source->next_outline(); call && !is_past(*call); call = source->next_outline()) {
      if ((needs_values(*call) && !source->add_values(*call)) || !accepts(*call)) continue;
      latest.push_back(call->seq + 1);
      if (latest.size() - 1 > count) latest.pop_front();
    }
    first_ = latest.front();
  }
  is_active_ = true;
}

// The slots of export tables answer with errors as a matter of course.
bool CallFilter::is_in_brief(const Call& call) {
  const auto [known, is_new] = interesting_.try_emplace(call.function);
  if (is_new)
    known->second =
        is_of_interest(*call.function, *call.process->schema) || (options_.with_makers && makes_object(*call.function));
  return known->second || !call.finished() || (call.function->api != "export_tables" && is_error(call, effects_));
}

bool CallFilter::passes(const Call& call) {
  if (options_.brief && !is_in_brief(call)) return false;
  if (call.seq < first_ || is_past(call) || !allows(threads_, call.tid) || !allows(processes_, call.process->pid))
    return false;
  if (!accepts(*call.function) || (options_.failed && !is_error(call, effects_))) return false;
  return options_.kernels.empty() || std::ranges::any_of(call.arguments, [&](const Value& argument) {
           return names_wanted_kernel(argument, *call.process);
         });
}

}  // namespace cudump
