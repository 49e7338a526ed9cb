#include "replay/reduce/trial.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <numeric>

#include "base/progress.h"
#include "driver/scan/job.h"
#include "replay/memory/hasher.h"
#include "replay/memory/saved_memory.h"
#include "trace/write/new_files.h"

namespace cudump::replay {
namespace {

constexpr uint64_t most_of_an_allocation = uint64_t{256} << 20;

class TrialWatch final : public Onlooker {
 public:
  TrialWatch(const Trial& trial, const std::filesystem::path& scratch, TrialResult& result)
      : trial_(trial), scratch_(scratch), result_(result) {}

  Result<> before(Replayer& replayer, const Work& work) override { return save(replayer, work, false); }

  Result<> after(Replayer& replayer, const Work& work) override {
    if (trial_.waits && !replayer.wait_for(work.stream)) return {};
    if (trial_.digests) CUDUMP_TRY(digest(replayer, work));
    return save(replayer, work, true);
  }

 private:
  Result<> digest(Replayer& replayer, const Work& work) {
    std::map<uint64_t, Span> by_recorded;
    for (const uint64_t pointer : work.pointers)
      for (const Allocation& part : replayer.world().allocations().reached_from(pointer, most_of_an_allocation))
        if (part.kind != Allocation::Kind::graph && part.actual % ScanJob::alignment == 0)
          by_recorded[part.span.begin] = {part.actual, part.actual_of(part.span.end)};
    std::vector<Span> spans;
    spans.reserve(by_recorded.size());
    for (const auto& [recorded, span] : by_recorded) spans.push_back(span);
    return hasher_.hash(replayer.driver(), work.stream, spans).map([&](const std::vector<uint64_t>& hashes) {
      result_.digests.push_back({work.call.seq, std::accumulate(hashes.begin(), hashes.end(), uint64_t{0}, mix)});
    });
  }

  static Result<std::vector<SavedPart>> read(Replayer& replayer, const Trial::Saving& saving) {
    const Driver& driver = replayer.driver();
    if (saving.span.size() == 0)
      return save_reached(driver, replayer.world().allocations(), saving.pointers, most_of_an_allocation);
    const auto actual = reinterpret_cast<uintptr_t>(replayer.world().memory_at(saving.span.begin));
    SavedPart part{saving.span.begin, actual, std::string(saving.span.size(), '\0')};
    CUDUMP_TRY(
        CUDUMP_CALL(driver, cuMemcpy, reinterpret_cast<uintptr_t>(part.bytes.data()), actual, part.bytes.size()));
    return std::vector{part};
  }

  Result<> save(Replayer& replayer, const Work& work, bool is_after) {
    if (!trial_.saving || trial_.saving->seq != work.call.seq || trial_.saving->is_after != is_after) return {};
    if (!replayer.wait_for_all()) return {};
    Result<std::vector<SavedPart>> parts = read(replayer, *trial_.saving);
    CUDUMP_TRY(parts);
    for (SavedPart& part : *parts) {
      replayer.world().allocations().relocate_back(part.bytes);
      const Piece& piece = result_.saved.emplace_back(Piece::of(part.recorded, part.bytes));
      if (!piece.hash.empty()) CUDUMP_TRY(store_blob(scratch_, piece.hash, part.bytes));
    }
    replayer.end(Ending::Kind::stopped, "is where memory was saved");
    return {};
  }

  const Trial& trial_;
  const std::filesystem::path& scratch_;
  TrialResult& result_;
  Hasher hasher_;
};

// It never gives its memory back: the process is about to end.
[[noreturn]] void be_child(const Script& script, const Survey& survey, const Trial& trial,
                           const std::filesystem::path& scratch, int pipe) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  Progress::disable();
  // Kernels may print.
  const Descriptor nowhere(open("/dev/null", O_WRONLY));
  dup2(nowhere.get(), STDOUT_FILENO);
  dup2(nowhere.get(), STDERR_FILENO);
  TrialResult result;
  TrialWatch watch(trial, scratch, result);
  Replayer replayer(script, survey, {trial.driver, trial.relocates, false, {&watch}});
  const Result<Ending> ending = replayer.run();
  write_all(pipe, encode([&](Encoder& out) {
              if (!ending) return out.string(ending.error());
              const auto list = out.open(Kind::list);
              out.unsigned_int(static_cast<uint64_t>(ending->kind));
              out.unsigned_int(ending->seq);
              out.unsigned_int(ending->result);
              out.string(ending->text);
              out.blob(Kind::bytes, result.digests.data(), result.digests.size() * sizeof(TrialResult::Digest));
              write_pieces(out, result.saved);
              out.close(list);
            }));
  _exit(0);
}

Result<TrialResult> result_in(std::string_view message) {
  const Value list = decode(message);
  if (list.kind == Kind::string) return fail("{}", list.body);
  TrialResult result{{static_cast<Ending::Kind>(list.at(0).bits), list.at(1).bits,
                      static_cast<CUresult>(list.at(2).bits), std::string(list.at(3).body)}};
  const std::string_view digests = list.at(4).body;
  for (size_t at = 0; at < digests.size(); at += sizeof(TrialResult::Digest))
    result.digests.push_back(load<TrialResult::Digest>(&digests[at]));
  result.saved = read_pieces(list.at(5));
  return result;
}

Result<std::string> read_until_closed(int pipe, const std::function<Result<>()>& go_on) {
  std::string message;
  std::array<char, 1 << 16> block{};
  for (pollfd wanted{pipe, POLLIN, 0};;) {
    CUDUMP_TRY(go_on());
    if (poll(&wanted, 1, 100) <= 0) continue;
    const ssize_t size = read(pipe, block.data(), block.size());
    if (size <= 0) return message;
    message.append(block.data(), size);
  }
}

}  // namespace

Result<TrialResult> run_trial(const Script& script, const Survey& survey, const Trial& trial,
                              const std::filesystem::path& scratch, const std::function<Result<>()>& go_on) {
  if (!survey.obstacles.empty()) return fail("{}", survey.obstacles.front());
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return fail("cannot make a pipe: {}", error_text());
  const Descriptor from_child(ends[0]);
  const pid_t child = fork();
  if (child == 0) be_child(script, survey, trial, scratch, ends[1]);
  close(ends[1]);
  if (child < 0) return fail("cannot start a process: {}", error_text());
  const Result<std::string> message = read_until_closed(from_child.get(), go_on);
  if (!message) kill(child, SIGKILL);
  int status = 0;
  waitpid(child, &status, 0);
  CUDUMP_TRY(message);
  if (WIFSIGNALED(status)) return fail("a replay has died: {}", strsignal(WTERMSIG(status)));
  if (message->empty() || !starts_with_valid_value(*message))
    return fail("a replay has exited with status {}", WEXITSTATUS(status));
  return result_in(*message);
}

}  // namespace cudump::replay
