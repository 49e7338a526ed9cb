#include "hold/hold.h"

#include <csignal>
#include <numeric>
#include <set>

#include "base/numbers.h"
#include "base/text.h"
#include "hold/checkpoints.h"
#include "hold/gpu_memory.h"
#include "hold/host_memory.h"

namespace cudump::hold {
namespace {

constexpr std::array interruptions{SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE};

// Before the driver starts its threads, which inherit the mask.
void put_off_interruptions() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : interruptions) sigaddset(&signals, signal);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

Result<> check_for_interruption() {
  sigset_t pending;
  sigpending(&pending);
  const bool has_come =
      std::ranges::any_of(interruptions, [&](int signal) { return sigismember(&pending, signal) != 0; });
  return has_come ? fail("interrupted") : Result<>();
}

std::vector<GpuMemory> gpus_if_known() { return GpuMemory::of_all().value_or(std::vector<GpuMemory>()); }

// Where NVML does not list a process, it may have all that is in use.
uint64_t most_used_by(std::span<const Subject> subjects, const std::vector<GpuMemory>& gpus) {
  uint64_t listed = 0, in_use = 0;
  std::set<int> seen;
  for (const GpuMemory& gpu : gpus) {
    in_use += gpu.used;
    for (const Subject& subject : subjects) {
      if (!gpu.by_process.contains(subject.pid)) continue;
      listed += gpu.by_process.at(subject.pid);
      seen.insert(subject.pid);
    }
  }
  return seen.size() == subjects.size() ? listed : in_use;
}

std::vector<uint64_t> given_back_by(int pid, const std::vector<GpuMemory>& before,
                                    const std::vector<GpuMemory>& after) {
  std::vector<uint64_t> sizes;
  for (size_t index = 0; index < std::min(before.size(), after.size()); ++index) {
    const auto listed = before[index].by_process.find(pid);
    const uint64_t freed = after[index].free - std::min(after[index].free, before[index].free);
    sizes.push_back(listed == before[index].by_process.end() ? freed : listed->second);
  }
  return sizes;
}

class Keeper {
 public:
  Keeper(const Request& request, Checkpoints checkpoints) : request_(request), checkpoints_(std::move(checkpoints)) {}

  // Keeps those that are not in the state that is asked for.
  Result<> choose(std::vector<Subject> subjects, CUprocessState wanted) {
    Result<CUprocessState> state;
    for (Subject& subject : subjects) {
      state = checkpoints_.state_of(subject.pid);
      // A trace has workers that have made a call or two, and hold nothing.
      if (!state && (subjects.size() == 1 || subject.pause)) return tl::unexpected(state.error());
      if (!state) {
        request_.tell(state.error());
      } else if (*state == wanted) {
        report_ += fmt::format("Process {} is {} already.\n", subject.pid,
                               wanted == CU_PROCESS_STATE_RUNNING ? "running" : "held");
        if (wanted == CU_PROCESS_STATE_RUNNING) note(subject.mark_end_of_pause());
      } else {
        subjects_.push_back(std::move(subject));
      }
    }
    return subjects_.empty() && report_.empty() ? fail("no process of {} uses a GPU", request_.name) : Result<>();
  }

  Result<std::string> hold() {
    CUDUMP_TRY(check_host());
    const Result<> held = lock_all().and_then([&] { return empty_all(); });
    if (held) return report_;
    const Result<> undone = release_all();
    if (undone) return fail("{}; nothing is held", held.error());
    return fail("{}; and then {}: try cudump resume {}", held.error(), undone.error(), shell_word(request_.name));
  }

  Result<std::string> resume() {
    const Result<> resumed = check_gpus().and_then([&] { return release_all(); });
    if (!resumed) return fail("{}; cudump resume can be tried again", resumed.error());
    for (const Subject& subject : subjects_) report_ += fmt::format("Process {} is running again.\n", subject.pid);
    return report_;
  }

 private:
  void note(const Result<>& written) const {
    if (!written) request_.tell("warning: " + written.error());
  }

  Result<> check_host() const {
    if (request_.force || subjects_.empty()) return {};
    const auto gpus = GpuMemory::of_all();
    if (!gpus) request_.tell("warning: there is no telling whether the host has the memory: " + gpus.error());
    const uint64_t needed = gpus ? most_used_by(subjects_, *gpus) : 0;
    for (const Subject& subject : subjects_)
      if (const uint64_t room = host_room_for(subject.pid); needed > room)
        return fail(
            "the host has {} free for process {}, and the GPU's memory may take {}; nothing is held (--force tries "
            "anyway)",
            size_text(room), subject.pid, size_text(needed));
    return {};
  }

  // A restore that runs out of memory half way may lose the process.
  Result<> check_gpus() const {
    const std::vector<GpuMemory> gpus = request_.force ? std::vector<GpuMemory>() : gpus_if_known();
    std::vector<uint64_t> needed(gpus.size());
    for (const Subject& subject : subjects_) {
      if (checkpoints_.state_of(subject.pid) != CU_PROCESS_STATE_CHECKPOINTED) continue;
      const std::vector<uint64_t> sizes = subject.kept_sizes();
      for (size_t index = 0; index < std::min(sizes.size(), gpus.size()); ++index)
        needed[index] = capped_sum(needed[index], sizes[index]);
    }
    for (size_t index = 0; index < gpus.size(); ++index)
      if (needed[index] > gpus[index].free)
        return fail("GPU {} has {} free, and {} must go back there", index, size_text(gpus[index].free),
                    size_text(needed[index]));
    return {};
  }

  // All are locked before any gives up its memory, which the others' work may use.
  Result<> lock_all() {
    for (Subject& subject : subjects_) {
      CUDUMP_TRY(check_for_interruption());
      if (checkpoints_.state_of(subject.pid) != CU_PROCESS_STATE_LOCKED)
        CUDUMP_TRY(checkpoints_.lock(subject.pid, request_.seconds));
      note(subject.mark_pause());
    }
    return {};
  }

  Result<> empty_all() {
    for (const Subject& subject : subjects_) {
      CUDUMP_TRY(check_for_interruption());
      const std::vector<GpuMemory> before = gpus_if_known();
      note(subject.keep_sizes(given_back_by(subject.pid, before, before)));  // in case of a kill
      CUDUMP_TRY(checkpoints_.give_memory_back(subject.pid));
      const std::vector<uint64_t> sizes = given_back_by(subject.pid, before, gpus_if_known());
      note(subject.keep_sizes(sizes));
      const std::string amount = sizes.empty() ? "its" : size_text(std::reduce(sizes.begin(), sizes.end())) + " of";
      report_ += fmt::format("Process {} is held, and has given back {} GPU memory.\n", subject.pid, amount);
    }
    return check_for_interruption();
  }

  Result<> release_all() {
    for (const Subject& subject : subjects_) {
      const Result<> restored = checkpoints_.restore(subject.pid);
      // One that has ended must not keep the others locked.
      if (!restored && !start_stamp_of(subject.pid).empty()) return restored;
    }
    Result<> outcome;
    for (Subject& subject : subjects_) {
      const Result<> unlocked = checkpoints_.unlock(subject.pid);
      if (!unlocked) {
        outcome = unlocked;
        continue;
      }
      subject.forget_sizes();
      note(subject.mark_end_of_pause());
    }
    return outcome;
  }

  const Request& request_;
  Checkpoints checkpoints_;
  std::vector<Subject> subjects_;
  std::string report_;
};

Result<Keeper> keeper_for(const Request& request, CUprocessState wanted) {
  auto subjects = Subject::named(request.name, request.tell);
  CUDUMP_TRY(subjects);
  put_off_interruptions();
  const auto checkpoints = Checkpoints::open(request.driver);
  CUDUMP_TRY(checkpoints);
  Keeper keeper(request, *checkpoints);
  CUDUMP_TRY(keeper.choose(std::move(*subjects), wanted));
  return keeper;
}

}  // namespace

Result<std::string> hold(const Request& request) {
  return keeper_for(request, CU_PROCESS_STATE_CHECKPOINTED).and_then([](Keeper keeper) { return keeper.hold(); });
}

Result<std::string> resume(const Request& request) {
  return keeper_for(request, CU_PROCESS_STATE_RUNNING).and_then([](Keeper keeper) { return keeper.resume(); });
}

}  // namespace cudump::hold
