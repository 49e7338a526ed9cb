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

// A block of B that has moved also gets its place in A, since its own may be that of another block there.
std::string place_name(const Match& match, int side, const Leaf& leaf) {
  const std::string name = object_name(match, side, leaf.object);
  std::string place = with_offset(name, leaf.value);
  if (side == 0 || leaf.opaque || leaf.object >= match.b.object_partner.size()) return place;
  const std::optional<uint32_t> block = match.block_in_a(leaf.object, leaf.value / block_alignment);
  if (!block) return place;
  if (*block == Match::only_in_b) return place + "'";
  const uint64_t offset_in_a = *block * block_alignment + leaf.value % block_alignment;
  return fmt::format("{} (A's {})", place, with_offset(name, offset_in_a));
}

// Likewise.
std::string tensor_name(const Match& match, int side, uint64_t number, uint64_t within) {
  const uint32_t partner = side == 1 && number < match.tensor_in_a.size() ? match.tensor_in_a[number] : 0;
  const bool is_alone = side == 1 && partner == 0;
  return with_offset(fmt::format("{}#{}{}", tensor_noun, partner != 0 ? partner : number, is_alone ? "'" : ""), within);
}

// Gives the leaves that point into tensors their names.
void name_tensors(const Match& match, int side, Flattener& flattener) {
  const std::span<const Leaf> leaves = flattener.leaves();
  const auto position_of = [](const Leaf& leaf) { return static_cast<uint32_t>(leaf.position); };
  for (const TensorUse& use : flattener.tensor_uses())
    if (const auto leaf = std::ranges::find(leaves, use.place.position, position_of); leaf != leaves.end())
      flattener.texts()[leaf - leaves.begin()].text = tensor_name(match, side, use.tensor, use.place.within);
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

void Details::want(const Step& step, Need need, bool vital) {
  const bool words_differ = step.is_pair() && !(changed_numbers(step).empty() && changed_tensors(step).empty());
  for (const int side : {0, 1}) {
    const uint32_t seq = side == 0 ? step.seq_a() : step.seq_b();
    if (seq == 0) continue;
    CallDetails& wanted = wanted_[side][seq];
    wanted.match = step.match;
    wanted.need = std::max({wanted.need, need, words_differ ? Need::opaque_bytes : Need::values});
    wanted.is_vital |= vital || need == Need::whole_call;
  }
}

void Details::read() {
  on_both_sides([&](int side) { read_side(side); });
}

void Details::read_side(int side) {
  auto next = wanted_[side].begin();
  if (next == wanted_[side].end()) return;
  Flattener flattener(*comparison_.runs[side], comparison_.rules);
  SymbolicValues symbolic;
  StackFormat stacks = comparison_.rules.options.stacks(side);
  size_t used = 0;
  const std::vector<Landmark>& landmarks = comparison_.sides[side].landmarks;
  auto landmark = landmarks.begin();
  const auto is_affordable = [&] { return next->second.is_vital || used < budget_ / 2; };
  const std::unique_ptr<CallSource> source = comparison_.runs[side]->read();
  while (next != wanted_[side].end()) {
    // With the landmarks, objects get the numbers that they had the first time.
    const bool is_landmark = landmark != landmarks.end() && landmark->seq <= next->first;
    Call* found = source->skip_to(is_landmark ? uint32_t{landmark->seq} : next->first);
    if (!found) return;
    Call& call = *found;
    const bool is_wanted = call.seq >= next->first;
    flattener.observe(call);
    const bool is_digest = !is_wanted || next->second.need == Need::values;
    if (is_wanted || (is_landmark && landmark->compared))
      flattener.list_leaves(call, {.digest = is_digest, .described = is_wanted});
    landmark += is_landmark;
    if (!is_wanted) continue;

    CallDetails& wanted = next->second;
    const auto name = [&](ObjectId object) { return object_name(*wanted.match, side, object); };
    wanted.is_read = true;
    wanted.subject = flattener.subject();
    name_tensors(*wanted.match, side, flattener);
    wanted.leaves.assign(flattener.leaves().begin(), flattener.leaves().end());
    for (size_t index = 0; index < wanted.leaves.size(); ++index) {
      const Leaf& leaf = wanted.leaves[index];
      const LeafText& text = flattener.texts()[index];
      wanted.texts += text.path + '\0';
      wanted.texts += leaf.object != 0 ? place_name(*wanted.match, side, leaf) : text.text;
      wanted.texts += '\0';
      wanted.arguments.push_back(static_cast<uint32_t>(text.argument));
    }
    used += wanted.texts.capacity() + wanted.leaves.size() * (sizeof(Leaf) + sizeof(uint32_t));
    const Origin origin = stacks.origin_of(call);
    wanted.line = origin.brief();
    if (wanted.need == Need::whole_call) {
      const model::CachedMemory* const cached = flattener.cached_memory_of(*call.process);
      symbolic.apply_known(call, flattener.objects_of(*call.process), name, [&](uint64_t address) {
        const model::Tensor* const tensor = cached ? cached->tensors().alive_at(address) : nullptr;
        return tensor ? tensor_name(*wanted.match, side, tensor->number, address - tensor->address) : "";
      });
      wanted.call = std::make_unique<ShownCall>(show(call));
      wanted.call->origin = origin.text();
    }
    ++next;
    while (next != wanted_[side].end() && !is_affordable()) ++next;
  }
}

std::optional<ShownCall> Details::shown(int side, uint32_t seq) const {
  const auto found = wanted_[side].find(seq);
  return found == wanted_[side].end() || !found->second.call ? std::nullopt : std::optional(*found->second.call);
}

std::string Details::line_of(const Step& step) const {
  const int side = step.a == no_item ? 1 : 0;
  const auto found = wanted_[side].find(side == 0 ? step.seq_a() : step.seq_b());
  return found == wanted_[side].end() ? "" : found->second.line;
}

std::optional<std::vector<LeafChange>> Details::changes(const Step& step, bool with_opaque) const {
  const auto in_a = wanted_[0].find(step.seq_a()), in_b = wanted_[1].find(step.seq_b());
  if (in_a == wanted_[0].end() || in_b == wanted_[1].end() || !in_a->second.is_read || !in_b->second.is_read)
    return std::nullopt;
  return changes_between(comparison_, step, in_a->second, in_b->second, with_opaque);
}

}  // namespace cudump::diff
