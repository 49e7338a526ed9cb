#include "replay/reduce/steps.h"

#include "replay/calls/deeds.h"
#include "replay/calls/mentions.h"
#include "trace/data/capture.h"

namespace cudump::replay {
namespace {

using Role = Step::Role;

class StepMaker {
 public:
  StepMaker(const Script& script, Steps& steps) : script_(script), steps_(steps) {}

  void take(const Call& call, bool is_culprit) {
    const std::optional<Callee> callee = Callee::of(call);
    if (!callee || !call.finished()) return;
    const Deeds deeds = Deeds::of(call, effects_);
    deeds.count_captures(call, open_captures_);
    if (!is_culprit && !call.succeeded()) return;
    const Mentions mentions = Mentions::of(call, *callee);
    std::vector<uint64_t>& contexts = contexts_[call.thread];
    Step step{.call = KeptCall(call), .context = contexts.empty() ? 0 : contexts.back()};
    follow_context(deeds, contexts);
    if (deeds.destroyed) forget(*deeds.destroyed);
    const bool is_known = find_needs(step, deeds, mentions);
    if (!is_culprit && (!is_known || is_needless(step, deeds, mentions))) return;
    step.role = role_of(step, deeds, mentions);
    if (step.role == Role::graph_part) graph_pointers_.insert(pointers_.begin(), pointers_.end());
    if (const auto context = givers_.find({"context", step.context}); context != givers_.end())
      step.needs.push_back(context->second);
    if (is_culprit) {
      steps_.culprit = steps_.all.size();
      steps_.culprit_pointers = pointers_;
      if (step.uses_graph) steps_.culprit_pointers.assign(graph_pointers_.begin(), graph_pointers_.end());
    } else {
      note_changes(deeds, mentions);
    }
    steps_.all.push_back(std::move(step));
  }

 private:
  static void follow_context(const Deeds& deeds, std::vector<uint64_t>& contexts) {
    if (deeds.does_any({Verb::sets_context, Verb::pops_context}) && !contexts.empty()) contexts.pop_back();
    if (deeds.context != 0) contexts.push_back(deeds.context);
  }

  // A program may go on to use a context that it has destroyed, and fail for that.
  void forget(const HandleKey& handle) {
    if (handle.noun != "context") givers_.erase(handle);
  }

  void need_memory(Step& step, uint64_t word, bool is_written, bool is_typed = false) {
    const Allocations& live = steps_.allocations;
    const Allocation* const reservation = live.reservation_at(word);
    const Allocation* const pointee = is_typed && reservation ? reservation : live.pointee_of(word);
    if (!pointee) return;
    const size_t maker = (reservation ? reservation : pointee)->maker;
    pointers_.push_back(word);
    step.needs.push_back(maker);
    if (is_written) step.subjects.push_back(maker);
    // Any kernel of its module may read it.
    if (is_written && pointee->kind == Allocation::Kind::variable) add_owners(step, maker);
  }

  void add_owners(Step& step, size_t owned) const {
    for (const size_t owner : steps_.all[owned].needs)
      if (!context_givers_.contains(owner)) step.subjects.push_back(owner);
  }

  // False if it uses a handle that nothing has given.
  bool find_needs(Step& step, const Deeds& deeds, const Mentions& mentions) {
    pointers_.clear();
    for (const HandleKey& handle : mentions.used) {
      const auto giver = givers_.find(handle);
      if (giver == givers_.end()) return false;
      step.needs.push_back(giver->second);
      if (deeds.does(Verb::queues) || handle.noun == "context") continue;
      step.subjects.push_back(giver->second);
      add_owners(step, giver->second);
    }
    for (const uint64_t address : mentions.addresses) {
      const auto is_source = [&](const Range& range) { return range.base == address; };
      need_memory(step, address,
                  std::ranges::none_of(deeds.reads, is_source) || std::ranges::any_of(deeds.writes, is_source), true);
    }
    for (const std::string& parameter : mentions.parameters) {
      for_each_possible_pointer_in_parameter(parameter, [&](size_t /*offset*/, uint64_t word) {
        need_memory(step, word, true);
        const Allocation* const freed =
            parameter.size() == sizeof word && !steps_.allocations.at(word) ? dead_.at(word) : nullptr;
        if (freed) step.needs.push_back(freed->maker);
      });
      if (const size_t* const giver = find_as_parameter(givers_, parameter)) step.needs.push_back(*giver);
    }
    need_memory_of_data(step);
    return true;
  }

  void need_memory_of_data(Step& step) {
    const HostData* const data = script_.host_data_of(step.call);
    if (!data) return;
    for (const Piece& piece : data->given) {
      need_memory(step, piece.address, false);
      const size_t before = step.needs.size();
      for_each_possible_pointer(script_.contents_of(piece).value_or(""),
                                [&](size_t /*offset*/, uint64_t word) { need_memory(step, word, false); });
      step.holds_pointers |= step.needs.size() != before;
    }
    steps_.host_data[step.call.tag(host_data_tag)] = {.given = data->given, .waited = data->waited};
  }

  bool is_needless(const Step& step, const Deeds& deeds, const Mentions& mentions) const {
    const auto is_given_already = [&](const HandleKey& handle) {
      const auto giver = givers_.find(handle);
      if (giver == givers_.end()) return false;
      const Step& earlier = steps_.all[giver->second];
      return !deeds.does(Verb::creates) || deeds.does(Verb::retains_primary) ||
             (deeds.is_borrowed && earlier.call.function == step.call.function && earlier.subjects == step.subjects);
    };
    const bool gives_news = !std::ranges::all_of(mentions.given_out, is_given_already);
    if (deeds.is_query || deeds.is_borrowed) return !gives_news;
    const bool moves_context =
        deeds.does_any({Verb::sets_context, Verb::pushes_context, Verb::pops_context}) && !deeds.does(Verb::creates);
    const bool ends_something = deeds.does_any({Verb::destroys, Verb::releases_primary, Verb::resets_primary});
    const bool frees_nothing = deeds.does(Verb::frees) && !deeds.freed;
    return moves_context || ends_something || frees_nothing || step.call.function->name == first_function;
  }

  Role role_of(Step& step, const Deeds& deeds, const Mentions& mentions) const {
    step.uses_graph = deeds.does_any({Verb::launches_graph, Verb::instantiates});
    const bool changes_graph = deeds.does_any({Verb::adds_node, Verb::begins_capture, Verb::ends_capture,
                                               Verb::redirects_capture, Verb::links, Verb::enables_node}) ||
                               (deeds.does(Verb::instantiates) && !deeds.does(Verb::creates));
    if (changes_graph || (open_captures_ > 0 && deeds.does(Verb::queues))) return Role::graph_part;
    if (deeds.is_work()) return Role::work;
    const Allocation::Kind kind = deeds.allocated ? deeds.allocated->kind : Allocation::Kind::plain;
    if (kind == Allocation::Kind::mapped || (deeds.does(Verb::uses) && !deeds.does_any({Verb::creates, Verb::queues})))
      return Role::mapping;
    if (deeds.allocated || deeds.freed || !mentions.given_out.empty()) return Role::giver;
    if (deeds.does_any({Verb::queues, Verb::records, Verb::waits_for, Verb::synchronises})) return Role::order;
    return step.subjects.empty() ? Role::setting : Role::modifier;
  }

  void note_changes(const Deeds& deeds, const Mentions& mentions) {
    const size_t index = steps_.all.size();
    for (const HandleKey& handle : mentions.given_out) {
      if (handle.noun == "context") context_givers_.insert(index);
      if (deeds.does(Verb::creates) || !givers_.contains(handle)) givers_[handle] = index;
    }
    if (deeds.freed)
      for (const Allocation& freed : steps_.allocations.remove(*deeds.freed, deeds.frees_reservation)) {
        steps_.all[freed.maker].freed_by = index;
        dead_.add(freed);
      }
    if (!deeds.allocated) return;
    Allocation allocation = *deeds.allocated;
    allocation.maker = index;
    steps_.allocations.add(allocation);
  }

  const Script& script_;
  Steps& steps_;
  EffectReader effects_;
  std::unordered_map<uint32_t, std::vector<uint64_t>> contexts_;  // each thread's stack
  std::map<HandleKey, size_t> givers_;
  std::set<size_t> context_givers_;
  Allocations dead_;
  std::vector<uint64_t> pointers_;  // of the call in hand
  std::set<uint64_t> graph_pointers_;
  int open_captures_ = 0;
};

}  // namespace

Result<Steps> Steps::up_to(const Script& script, uint64_t seq) {
  Steps steps;
  StepMaker maker(script, steps);
  const std::unique_ptr<CallSource> calls = script.read();
  while (const Call* call = calls->next()) {
    const bool is_culprit = call->seq == seq;
    maker.take(*call, is_culprit);
    if (is_culprit) return steps;
  }
  return fail("call {} is not in the trace", seq);
}

KeptCall with_host_data(const Call& call, uint64_t id) {
  const std::string tags = encode([&](Encoder& out) {
    const auto map = out.open(Kind::map);
    out.key(host_data_tag).unsigned_int(id);
    out.close(map);
  });
  Call tagged = call;
  tagged.exit_tags = decode(tags);
  return KeptCall(tagged);
}

size_t Steps::add_upload(const Piece& piece, std::string_view bytes) {
  constexpr uint64_t staging = 0x100000, first_id = uint64_t{1} << 32;
  const Step& target = all[culprit];
  const auto copy = make_call(*target.call.process, "cuMemcpy", [&](Encoder& out) {
    out.scalar(Kind::device_pointer, piece.address);
    out.scalar(Kind::device_pointer, staging);
    out.unsigned_int(piece.size);
  });
  const uint64_t id = first_id + all.size();
  host_data[id].given = {{staging, piece.size, piece.bytes, piece.hash}};
  Step step{with_host_data(*copy, id), Role::work, target.context};
  const auto need = [&](uint64_t word) {
    const Allocation *const pointee = allocations.pointee_of(word), *const reservation =
                                                                        allocations.reservation_at(word);
    if (pointee) step.needs.push_back((reservation ? reservation : pointee)->maker);
  };
  need(piece.address);
  for_each_possible_pointer(bytes, [&](size_t /*offset*/, uint64_t word) { need(word); });
  step.holds_pointers = step.needs.size() > 1;
  all.push_back(std::move(step));
  return all.size() - 1;
}

}  // namespace cudump::replay
