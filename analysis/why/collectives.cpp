// Every rank of a communicator must make the same collectives, in the same order.
#include <algorithm>
#include <deque>

#include "analysis/calls/coverage.h"
#include "analysis/model/objects.h"
#include "analysis/why/inquiry.h"
#include "base/sorting.h"
#include "base/text.h"
#include "trace/calls/job.h"
#include "trace/format/blobs.h"

namespace cudump::why {
namespace {

// A rank is never far ahead of a collective that cannot end, since its stream fills up.
constexpr size_t most_remembered = 8192;

struct Collective {
  std::string what;  // "ncclAllReduce of 4096 bytes"
  std::string place;
};

struct Member {
  const Process* process = nullptr;
  std::optional<uint32_t> rank;  // in the communicator
  uint64_t count = 0;
  std::deque<Collective> latest;

  const Collective* at(uint64_t index) const {
    const uint64_t first = count - latest.size();
    return index >= first && index < count ? &latest[index - first] : nullptr;
  }
  // As the user knows it.
  uint32_t known_rank() const { return process->rank.value_or(rank.value_or(0)); }
};

struct Communicator {
  uint64_t size = 0;
  std::deque<Member> members;
};

class CollectiveLedger {
 public:
  explicit CollectiveLedger(StackFormat& stacks) : stacks_(stacks) {}

  void take(const Call& call) {
    Joined& joined = processes_[call.process];
    joined.objects.observe(call, effects_);
    Seat* seat = nullptr;
    uint64_t element = 0, count = 0;
    std::optional<uint64_t> root;
    effects_.for_each(call, [&](const ResolvedEffect& effect) {
      if (effect.verb == Verb::ranks && call.finished()) join(call, joined, effect);
      if (effect.verb == Verb::queues && effect.has(Operand::among) && !effect.has(Operand::pairwise))
        seat = joined.seat_of(effect[Operand::among]);
      if (effect.verb == Verb::scales) element = effect.number(Operand::element);
      if (effect.verb == Verb::reads) count = effect.number(Operand::size);
      if (effect.has(Operand::root)) root = effect.number(Operand::root);
    });
    if (!seat || (call.failed() && !effects_.has(call, Verb::answers))) return;
    std::string what =
        fmt::format("{} of {} of {}", call.function->family, counted(count, "element"), counted(element, "byte"));
    if (root) what += fmt::format(", with root {}", *root);
    const Origin origin = stacks_.origin_of(call);
    Member& member = *seat->member;
    member.latest.push_back({std::move(what), origin ? origin.text() : fmt::format("in call {}", call.seq)});
    ++member.count;
    if (member.latest.size() > most_remembered) member.latest.pop_front();
  }

  const std::map<uint64_t, Communicator>& communicators() const { return communicators_; }

 private:
  struct Seat {
    uint64_t key;
    Member* member;
    uint64_t splits = 0;
  };
  struct Joined {
    ObjectTracker objects;
    std::unordered_map<ObjectId, Seat> seats;

    Seat* seat_of(const Value& handle) {
      const auto found = seats.find(objects.known_handle(handle));
      return found == seats.end() ? nullptr : &found->second;
    }
  };

  // Equal in all the processes that have the communicator. 0 if the trace does not tell.
  static uint64_t key_of_new(Joined& joined, const ResolvedEffect& effect) {
    if (effect.has(Operand::name)) return hash_of(effect[Operand::name].body);
    Seat* const parent = effect.has(Operand::from) ? joined.seat_of(effect[Operand::from]) : nullptr;
    if (!parent || !effect.has(Operand::value)) return 0;
    ++parent->splits;
    return mix(mix(parent->key, parent->splits), effect.number(Operand::value));
  }

  void join(const Call& call, Joined& joined, const ResolvedEffect& effect) {
    const ObjectId id =
        effect.has(Operand::object) ? joined.objects.handle(effect[Operand::object], *call.process->schema) : 0;
    const uint64_t key = key_of_new(joined, effect);
    if (key != 0 && id != 0) joined.seats[id] = {key, &communicators_[key].members.emplace_back(Member{call.process})};
    const auto seat = joined.seats.find(id);
    if (seat == joined.seats.end()) return;
    if (effect.has(Operand::key)) seat->second.member->rank = effect.number(Operand::key);
    if (effect.has(Operand::count)) communicators_[seat->second.key].size = effect.number(Operand::count);
  }

  StackFormat& stacks_;
  EffectReader effects_;
  std::map<const Process*, Joined> processes_;
  std::map<uint64_t, Communicator> communicators_;
};

// The ranks that have made one collective at some place in the order.
struct Camp {
  const Collective* example = nullptr;  // null for those that have not come
  std::set<uint32_t> ranks;
};

// The largest first.
std::vector<Camp> camps_at(const Communicator& communicator, uint64_t index) {
  std::map<std::string_view, Camp> by_what;
  for (const Member& member : communicator.members) {
    const Collective* const made = member.at(index);
    if (!made && index < member.count) continue;
    Camp& camp = by_what[made ? std::string_view(made->what) : std::string_view()];
    if (!camp.example) camp.example = made;
    camp.ranks.insert(member.known_rank());
  }
  std::vector<Camp> camps;
  camps.reserve(by_what.size());
  for (auto& [what, camp] : by_what) camps.push_back(std::move(camp));
  sort_stably(camps, std::greater(),
              [](const Camp& camp) { return std::pair(camp.example != nullptr, camp.ranks.size()); });
  return camps;
}

std::string with_capital(std::string text) {
  text[0] = static_cast<char>(std::toupper(text[0]));
  return text;
}

std::vector<std::string> mismatch_in(const Communicator& communicator) {
  const uint64_t end = std::ranges::max(communicator.members, {}, &Member::count).count;
  for (uint64_t index = end - std::min<uint64_t>(end, most_remembered); index < end; ++index) {
    const std::vector<Camp> camps = camps_at(communicator, index);
    if (camps.size() < 2) continue;
    const Camp& odd = camps.back();
    std::vector<std::string> lines{with_capital(
        fmt::format(fmt::runtime(odd.example ? "{} came to collective {} of a communicator with another call than {}."
                                             : "{} did not come to collective {} of a communicator, and {} did."),
                    ranks_text(odd.ranks), index + 1, ranks_text(camps.front().ranks)))};
    for (const Camp& camp : camps)
      if (camp.example)
        lines.push_back(fmt::format("{}: {}, {}", ranks_text(camp.ranks), camp.example->what, camp.example->place));
    const auto first_odd = std::ranges::find(communicator.members, *odd.ranks.begin(), &Member::known_rank);
    if (!odd.example && !first_odd->latest.empty())
      lines.push_back(fmt::format("The last of rank {} was {}, {}", first_odd->known_rank(),
                                  first_odd->latest.back().what, first_odd->latest.back().place));
    return lines;
  }
  return {};
}

}  // namespace

std::vector<std::string> collective_mismatches(Run& run, StackFormat& stacks) {
  const auto has_collectives = [](const Process* process) {
    return std::ranges::any_of(process->schema->functions, [](const Function& one) { return one.effect("ranks"); });
  };

  if (std::ranges::none_of(run.processes(), has_collectives)) return {};
  CollectiveLedger ledger(stacks);
  const std::unique_ptr<CallSource> source = run.read();
  while (Call* call = source->next_outline()) {
    if (source->add_values(*call)) ledger.take(*call);
    source->pass_repeats([](Repeat) { return true; });
  }
  // With calls missing, the counts would differ for no fault of the program's.
  if (!model::Coverage(run).new_losses().empty()) return {};
  for (const auto& [key, communicator] : ledger.communicators())
    if (std::vector<std::string> lines = mismatch_in(communicator); !lines.empty()) return lines;
  return {};
}

}  // namespace cudump::why
