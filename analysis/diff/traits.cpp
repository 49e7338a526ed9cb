#include "analysis/diff/traits.h"

#include <algorithm>

#include "base/text.h"
#include "trace/effects/effects.h"

namespace cudump::diff {
namespace {

// It creates or destroys an object with one of the nouns.
bool manages(std::string_view nouns, const Function& function, const Schema& schema) {
  const Effect* effect = function.effect(function.hands_out ? "creates" : "destroys");
  return effect && std::ranges::any_of(function.arguments, [&](const Member& argument) {
           const Type* type = schema.type(argument.type);
           return argument.name == effect->operand("object") && type && lists(nouns, ' ', type->noun);
         });
}

bool only_asks(const Function& function) {
  return !function.raw && std::ranges::all_of(function.effects, [](const Effect& effect) {
    return lists("tells_context looks_up answers names loads", ' ', effect.verb) || !effect.operand("borrowed").empty();
  });
}

Role role_of(const Function& function, const Schema& schema) {
  const auto may = [&](std::string_view verbs) {
    return may_have_effect(function, schema, [&](const Effect& effect) { return lists(verbs, ' ', effect.verb); });
  };
  if (may("launches launches_graph")) return Role::launch;
  if (may("loads sets") || manages("library module", function, schema)) return Role::load;
  if (may("allocates frees")) return Role::memory;
  if (may("reads writes")) return Role::copy;
  if (may("queues records waits_for synchronises")) return Role::order;
  if (may("looks_up") || function.api == "export_tables") return Role::lookup;
  return only_asks(function) && function.has_outputs ? Role::query : Role::other;
}

}  // namespace

Traits traits_of(const Function& function, const Schema& schema) {
  const auto destroys_or = [&](std::string_view verb) {
    const auto is_either = [&](const Effect& effect) { return effect.verb == "destroys" || effect.verb == verb; };
    return !function.effects.empty() && std::ranges::all_of(function.effects, is_either);
  };
  const bool knows_context = function.effect("sets_context") || function.effect("tells_context");
  const Role role = role_of(function, schema);
  return {.effects = static_cast<uint8_t>(function.effects.size()),
          .role = role,
          .runs_kernel = role == Role::launch && !function.effect("launches_graph") && !function.effect("adds_node"),
          .records = function.effect("records") != nullptr,
          .manages_event = manages("event", function, schema),
          .prepares_thread = function.effects.size() == 1 && knows_context,
          .only_releases = destroys_or("frees"),
          .only_winds_down = destroys_or("synchronises"),
          .unknown_slot = function.raw && function.name.starts_with('{'),
          .only_asks = only_asks(function)};
}

}  // namespace cudump::diff
