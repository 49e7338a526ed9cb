#include "analysis/check/rule.h"
#include "base/text.h"

namespace cudump::check {
namespace {

using model::OpenWait;
using model::shortest_hang;

// Of the news from a process on another host, whose clock may differ too.
constexpr int64_t longest_delay = 60 * shortest_hang;
// A program may wait for long as a matter of course.
constexpr int64_t times_longest_wait = 3;

// A wait that the process was ended in is certain. As "possible-hang" it takes those that may yet end, and those of
// which the trace does not tell how long they were.
class Hang final : public Rule {
 public:
  using Rule::Rule;

  void finish() override {
    const Process& process = setting_.process;
    if (process.exited) return;
    const End end = End::of(process);
    for (const auto& [number, thread] : setting_.state.activity().threads())
      if (thread.open) judge(process, end, *thread.open);
  }

 private:
  void judge(const Process& process, const End& end, const OpenWait& wait) {
    const model::Activity& activity = setting_.state.activity();
    const int64_t until = end.time.value_or(activity.latest_time());
    const bool polls = wait.kind == OpenWait::Kind::polls;
    const int64_t last_seen = polls ? wait.last_seen : until;
    const int64_t waited = last_seen - wait.since - Pause::share_of(process, wait.since, last_seen);
    const bool is_long = waited >= std::max(shortest_hang, times_longest_wait * activity.longest_wait());
    const bool has_stopped_polling = polls && until - wait.last_seen > shortest_hang;
    const bool is_recent = end.is_running && End::now() - wait.since < longest_delay;
    const bool may_be_long = !end.time && !end.seen && !polls && !is_recent;
    const bool is_sure = is_long && !end.is_running && !end.is_success;
    if (has_stopped_polling || end.is_success || !(is_long || may_be_long) || is_sure != is_certain()) return;

    Suspects suspects(Suspects::Charge::hang, activity.unended(process, wait.awaited));
    const bool waits_by_nature = polls || wait.kind == OpenWait::Kind::waits;
    if (wait.kind == OpenWait::Kind::other || (!waits_by_nature && suspects.launches.empty())) return;

    const std::string length = is_long ? time_text(waited) : "";
    Finding found = finding(wait.seq, fmt::format("{} {}", state_text(end, length), object_text(wait)));
    found.suspects = std::move(suspects);
    (is_certain() ? setting_.findings : setting_.possible).add(std::move(found), "", [] {
      return std::vector<Mention>();
    });
  }

  static std::string state_text(const End& end, const std::string& length) {
    if (length.empty()) return "was waiting, when the trace ends,";
    if (end.is_running) return "has waited " + length;
    return fmt::format("had waited {}{}, when the process ended,", end.time ? "" : "at least ", length);
  }

  static std::string object_text(const OpenWait& wait) {
    if (wait.kind == OpenWait::Kind::loads) return "to load code, which may need the GPU to be idle";
    if (wait.kind == OpenWait::Kind::queues) return "to add work to " + wait.object;
    return "for " + wait.object;
  }
};

}  // namespace

const RuleKind hang{"hang", "A long wait for the GPU, in which the process was ended", Needs::one_call, make<Hang>};
const RuleKind possible_hang{"possible-hang", "The same if the process still runs, or the wait's length is unknown",
                             Needs::one_call, make<Hang>, Asked::with_possible};

}  // namespace cudump::check
