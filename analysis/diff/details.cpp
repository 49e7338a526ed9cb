#include "analysis/diff/details.h"

#include "analysis/calls/symbolic.h"
#include "formatters/render/stack_text.h"
#include "formatters/render/value_text.h"

namespace cudump::diff {
namespace {

// Objects of B go by the names of their partners. One without a partner gets a mark, so that it is taken for no other.
std::string object_name(const Match& match, int side, ObjectId object) {
  const MatchSide& own = side == 0 ? match.a : match.b;
  if (object >= own.object_partner.size()) return "?";  // the run is still being recorded
  if (side == 0) return own.process.names.name(object);
  const ObjectId partner = own.object_partner[object];
  return partner != 0 ? match.a.process.names.name(partner) : own.process.names.name(object) + "'";
}

ShownCall show(const Call& call) {
  const ValueText text(*call.process);
  ShownCall shown{call.seq, *call.process, call.tid, call.depth, call.function->name};
  for (size_t index = 0; index < call.arguments.size(); ++index)
    shown.arguments.push_back({std::string(call.argument_name(index)), text(call.arguments[index])});
  shown.result = !call.finished() ? "UNFINISHED" : call.result.kind == Kind::null ? "()" : text(call.result);
  return shown;
}

}  // namespace

void Details::want(const Step& step, bool shown) {
  for (const int side : {0, 1}) {
    const uint32_t seq = side == 0 ? step.seq_a() : step.seq_b();
    if (seq == 0) continue;
    Wanted& wanted = wanted_[side][seq];
    wanted.match = step.match;
    wanted.shown |= shown;
  }
}

void Details::read() {
  on_both_sides([&](int side) { read_side(side); });
}

void Details::read_side(int side) {
  auto next = wanted_[side].begin();
  if (next == wanted_[side].end()) return;
  Flattener flattener(comparison_.rules);
  SymbolicValues symbolic;
  StackFormat stacks;
  size_t used = 0;
  const std::vector<Landmark>& landmarks = comparison_.sides[side].landmarks;
  auto landmark = landmarks.begin();
  const auto is_affordable = [&] { return next->second.shown || used < budget_ / 2; };
  const std::unique_ptr<CallSource> source = comparison_.runs[side]->read();
  while (next != wanted_[side].end()) {
    // With the landmarks, objects get the numbers that they had the first time.
    const bool is_landmark = landmark != landmarks.end() && landmark->seq <= next->first;
    Call* found = source->skip_to(is_landmark ? uint32_t{landmark->seq} : next->first);
    if (!found) return;
    Call& call = *found;
    const bool is_wanted = call.seq >= next->first;
    flattener.observe(call);
    if (is_wanted || (is_landmark && landmark->compared))
      flattener.list_leaves(call, is_wanted ? Flattener::Detail::described : Flattener::Detail::digest);
    landmark += is_landmark;
    if (!is_wanted) continue;

    Wanted& wanted = next->second;
    const auto name = [&](ObjectId object) { return object_name(*wanted.match, side, object); };
    wanted.read = true;
    wanted.subject = flattener.subject();
    wanted.leaves.assign(flattener.leaves().begin(), flattener.leaves().end());
    for (size_t index = 0; index < wanted.leaves.size(); ++index) {
      const Leaf& leaf = wanted.leaves[index];
      const LeafText& text = flattener.texts()[index];
      wanted.texts += text.path + '\0';
      wanted.texts += leaf.object != 0 ? with_offset(name(leaf.object), leaf.value) : text.text;
      wanted.texts += '\0';
      wanted.arguments.push_back(static_cast<uint32_t>(text.argument));
    }
    used += wanted.texts.capacity() + wanted.leaves.size() * (sizeof(Leaf) + sizeof(uint32_t));
    if (wanted.shown) {
      symbolic.apply_known(call, flattener.objects_of(*call.process), name);
      wanted.call = std::make_unique<ShownCall>(show(call));
      wanted.call->origin = stacks.origin_of(call).text();
    }
    while (++next != wanted_[side].end() && !is_affordable()) continue;
  }
}

std::optional<ShownCall> Details::shown(int side, uint32_t seq) const {
  const auto found = wanted_[side].find(seq);
  return found == wanted_[side].end() || !found->second.call ? std::nullopt : std::optional(*found->second.call);
}

std::optional<std::vector<LeafChange>> Details::changes(const Step& step, bool with_opaque) const {
  const auto in_a = wanted_[0].find(step.seq_a()), in_b = wanted_[1].find(step.seq_b());
  if (in_a == wanted_[0].end() || in_b == wanted_[1].end() || !in_a->second.read || !in_b->second.read)
    return std::nullopt;

  struct Entry {
    const Leaf* leaf = nullptr;
    const char* path = nullptr;
    const char* text = "(none)";
    size_t argument = 0;
  };
  std::vector<std::array<Entry, 2>> entries;
  std::unordered_map<uint64_t, size_t> by_position;
  for (const int side : {0, 1}) {
    const Wanted& call = (side == 0 ? in_a : in_b)->second;
    const char* path = call.texts.data();
    for (size_t index = 0; index < call.leaves.size(); ++index) {
      const char* text = path + std::strlen(path) + 1;
      const auto [entry, is_new] = by_position.try_emplace(call.leaves[index].position, entries.size());
      if (is_new) entries.emplace_back();
      entries[entry->second][side] = {&call.leaves[index], path, text,
                                      call.arguments[index] == UINT32_MAX ? result_argument : call.arguments[index]};
      path = text + std::strlen(text) + 1;
    }
  }

  const Match& match = *step.match;
  const auto identity = [&](const MatchSide& side, const Leaf& leaf) {
    return leaf.object == 0 || leaf.object >= side.object_partner.size() ? 0 : match.identity(side, leaf.object);
  };
  const bool same_kernel = in_a->second.subject == in_b->second.subject;
  std::vector<LeafChange> changes;
  for (const auto& [one, other] : entries) {
    const Entry& either = one.leaf ? one : other;
    if (one.leaf && other.leaf && one.leaf->value == other.leaf->value &&
        identity(match.a, *one.leaf) == identity(match.b, *other.leaf))
      continue;
    const bool opaque = either.leaf->opaque && (!other.leaf || other.leaf->opaque);
    // The parameters of two kernels have nothing to do with each other.
    if ((opaque && !with_opaque) || (!same_kernel && either.leaf->in_parameters)) continue;
    changes.push_back(
        {{either.path, one.text, other.text, opaque}, either.argument, in_a->second.subject + either.leaf->position});
  }
  return changes;
}

}  // namespace cudump::diff
