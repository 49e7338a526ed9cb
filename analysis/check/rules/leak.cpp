#include "analysis/check/rule.h"
#include "base/text.h"

namespace cudump::check {
namespace {

class Leak final : public Rule {
 public:
  using Rule::Rule;

  // The runtime releases the primary context as the program exits, which would otherwise hide every leak.
  void ends(ObjectId id, const model::Life& life, Verb cause) override {
    if (cause == Verb::releases_primary) add(id, life);
  }

  // After an error on the device every call fails, so a program that tried to clean up has done all that it can.
  void after(const Call& call) override {
    if (!call.failed() || was_refused(call)) return;
    setting_.effects.for_each(call, [&](const ResolvedEffect& effect) {
      if (effect.verb == Verb::destroys) tried_.insert(objects().known_handle(effect[Operand::object]));
      if (effect.verb == Verb::frees) tried_.insert(objects().memory(effect.number(Operand::address)).object);
    });
  }

  void finish() override {
    const auto add_if_alive = [&](ObjectId id, const model::Life& life) {
      if (!life.ended()) add(id, life);
    };
    memory().all().for_each(add_if_alive);
    handles().all().for_each(add_if_alive);
    for (const auto& [key, group] : groups_) {
      const auto& [function, noun] = key;
      Finding found =
          finding(group.first, noun.empty() ? fmt::format("{} allocated and never freed", bytes_text(group.bytes))
                                            : fmt::format("{} created and never destroyed", printable(noun)));
      found.count = group.count;
      setting_.findings.add(std::move(found), function, [] { return std::vector<Mention>(); });
    }
  }

 private:
  struct Group {
    uint64_t first = UINT64_MAX, count = 0, bytes = 0;
  };

  void add(ObjectId id, const model::Life& life) {
    if (tried_.contains(id)) return;
    const Allocation* allocation = memory().find(id);
    const model::Handle* handle = handles().find(id);
    const bool is_anothers = life.owner != 0 || (handle && (handle->borrowed || handle->references == 0));
    if (is_anothers || (allocation && !allocation->was_taken)) return;
    Group& group = groups_[{life.maker->name, allocation ? "" : objects().noun(id)}];
    group.first = std::min(group.first, life.made_by);
    ++group.count;
    if (allocation && allocation->size_known) group.bytes += allocation->size;
  }

  std::map<std::pair<std::string_view, std::string>, Group> groups_;
  std::unordered_set<ObjectId> tried_;
};

}  // namespace

const RuleKind leak{"leak", "Memory and handles still alive at exit", Needs::all, make<Leak>, Asked::with_leaks, false};

}  // namespace cudump::check
