#include "analysis/calls/brief.h"

#include "analysis/calls/call_filter.h"
#include "analysis/calls/launch_text.h"
#include "base/text.h"
#include "formatters/render/short_text.h"
#include "formatters/render/value_text.h"

namespace cudump {
namespace {

constexpr std::string_view bold_style = "1", red_style = "1;31", cyan_style = "36";

std::string arguments_text(const Call& call) {
  constexpr size_t longest_argument = 48, longest = 120;
  const ValueText text(*call.process);
  std::vector<std::string> shown;
  for (size_t index = 0; index < call.arguments.size(); ++index) {
    if (call.is_hidden(index)) continue;
    const Kernel* const kernel =
        call.arguments[index].kind == Kind::kernel ? call.process->kernel_of(call.arguments[index]) : nullptr;
    const std::string value =
        kernel ? short_name(kernel->signature) : shorten(text(call.arguments[index]), longest_argument);
    const std::string_view name = call.argument_name(index);
    shown.push_back(name.empty() ? value : fmt::format("{}: {}", name, value));
  }
  return fmt::format("({})", shorten(fmt::format("{}", fmt::join(shown, ", ")), longest));
}

}  // namespace

bool is_of_interest(const Function& function, const Schema& schema) {
  if (function.effect("polls")) return false;
  return may_have_effect(function, schema, [](const Effect& effect) {
    if (effect.verb == "creates") return !effect.operand("size").empty();
    if (effect.verb == "allocates") return effect.operand("kind") != "global";
    return lists("queues frees synchronises opens_range marks", ' ', effect.verb);
  });
}

bool makes_object(const Function& function) {
  return std::ranges::any_of(function.effects, [](const Effect& effect) {
    return effect.verb == "creates" && effect.operand("borrowed").empty();
  });
}

std::string BriefFormat::paint(std::string_view style, std::string_view text) const {
  return color_ ? fmt::format("\x1b[{}m{}\x1b[0m", style, text) : std::string(text);
}

// Empty if the call is no launch.
std::string BriefFormat::launch_text(const Call& call, ObjectTracker& objects) {
  std::string text;
  effects_.for_each(call, [&](const ResolvedEffect& effect) {
    const Kernel* const kernel = effect.verb == Verb::launches ? kernel_launched_by(effect, *call.process) : nullptr;
    if (!kernel || kernel->name.empty() || !text.empty() || call.function->effect("adds_node")) return;
    text = fmt::format(" {} ({}) on {}", paint(bold_style, short_name(kernel->signature)), shape_text(effect),
                       stream_text(effect[Operand::stream], call, objects));
  });
  return text;
}

void BriefFormat::append(std::string& out, Call& call, ObjectTracker& objects, const Origin& origin) {
  const bool is_trouble = !call.finished() || is_error(call, effects_);
  const std::string launch = launch_text(call, objects);
  if (launch.empty()) symbols_.apply(call, objects);
  out += call.function->name;
  out += launch.empty() ? arguments_text(call) : launch;
  if (!call.succeeded()) {
    const std::string result = call.finished() ? ValueText(*call.process)(call.result) : "UNFINISHED";
    out += " -> " + (is_trouble ? paint(red_style, result) : result);
  }
  if (call.notes.find("altered").kind != Kind::null) out += " [altered]";
  if (origin) out += "  " + paint(cyan_style, origin.brief());
  out += '\n';
  for (const std::string& reason : logged_reasons(call)) out += fmt::format("    {}\n", reason);
}

}  // namespace cudump
