#include "replay/reduce/reduce.h"

#include "base/text.h"
#include "replay/reduce/slice.h"
#include "replay/reduce/small_trace.h"
#include "replay/reduce/source.h"
#include "replay/reduce/trial.h"
#include "trace/write/new_files.h"

namespace cudump::replay {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

// Child processes cannot share the parent's archive or its threads, so calls go into memory and blobs into a folder.
Script for_children(Script script, const fs::path& scratch) {
  std::vector<KeptCall> calls;
  const std::unique_ptr<CallSource> source = script.read();
  while (const Call* call = source->next()) calls.emplace_back(*call);
  script.blob = [from_trace = script.blob, scratch](std::string_view hash) -> Result<FileBytes> {
    if (is_content_hash(hash) && has_blob(scratch, hash)) return map_file(blob_path(scratch, hash));
    return from_trace(hash).and_then(
        [&](const FileBytes& file) { return store_blob(scratch, hash, file.bytes).map([&] { return file; }); });
  };
  return script_in_memory(std::move(script), std::move(calls));
}

class Reducer {
 public:
  Reducer(const Script& whole, const ReduceOptions& options, const fs::path& scratch)
      : options_(options), scratch_(scratch), whole_(for_children(whole, scratch)) {}

  Result<std::string> run() {
    if (const Result<> started = find_first_choice(); !started) {
      const Result<> within = check_limits();
      return within ? fail("{}", started.error()) : fail("{} before a smaller run was seen to fail", within.error());
    }
    remove_steps();
    return write();
  }

 private:
  Result<> find_first_choice() {
    CUDUMP_TRY(find_failure());
    CUDUMP_TRY(Steps::up_to(whole_, failure_.seq).map([&](Steps steps) { steps_ = std::move(steps); }));
    if (failure_.kind == Ending::Kind::other_data) describe_difference();
    options_.tell(description_);
    if (failure_.kind == Ending::Kind::other_data) CUDUMP_TRY(find_differing_bytes());
    return find_start();
  }

  bool has_reference() const { return options_.reference != options_.driver; }

  Result<> check_limits() const {
    if (is_finishing_) return {};
    if (options_.is_interrupted) return fail("interrupted");
    return Clock::now() < deadline_ ? Result<>() : fail("the time limit has passed");
  }

  Result<TrialResult> try_on(const Script& script, const Survey& survey, const Trial& trial) {
    ++trials_;
    const Clock::time_point start = Clock::now();
    return run_trial(script, survey, trial, scratch_, [&] {
      return Clock::now() - start < patience_ ? check_limits() : fail("a replay takes far longer than the first");
    });
  }
  Result<TrialResult> try_whole(const Trial& trial) { return try_on(whole_, whole_survey_, trial); }

  Result<> find_failure() {
    const Clock::time_point start = Clock::now();
    auto tested = try_whole({.driver = options_.driver, .relocates = true, .waits = true});
    if (tested && tested->ending.kind != Ending::Kind::fault)
      tested = try_whole({.driver = options_.driver, .waits = true});
    CUDUMP_TRY(tested);
    // A removal may leave a kernel that never ends.
    patience_ = 10 * (Clock::now() - start) + std::chrono::seconds(10);
    failure_ = tested->ending;
    description_ = failure_.text.substr(0, failure_.text.find('\n'));
    if (failure_.kind == Ending::Kind::fault) finale_ = {.waits = true, .fault = failure_.result};
    if (failure_.kind == Ending::Kind::other_result && failure_.result == CUDA_SUCCESS)
      return fail(
          "the failure does not come again when each launch is waited for, so it may be a race (see cudump check): {}",
          description_);
    if (failure_.kind != Ending::Kind::agrees) return {};
    if (!has_reference())
      return fail(
          "the run replays with no fault; to reduce a difference in data, name two drivers with --driver and "
          "--reference");
    return find_differing_work();
  }

  Result<> find_differing_work() {
    std::vector<std::vector<TrialResult::Digest>> runs;
    for (const std::string& driver : {options_.reference, options_.driver, options_.reference}) {
      const auto digested = try_whole({.driver = driver, .digests = true});
      CUDUMP_TRY(digested);
      if (digested->ending.kind != Ending::Kind::agrees) return fail("the reference fails: {}", digested->ending.text);
      runs.push_back(digested->digests);
    }
    const auto first = std::ranges::mismatch(runs[0], runs[1]).in1, noise = std::ranges::mismatch(runs[0], runs[2]).in1;
    if (first == runs[0].end())
      return fail("the run replays with no fault, and both drivers leave the same data on the GPU");
    if (noise <= first)
      return fail("call {} gives other data in each replay, also on one driver, so drivers cannot be compared",
                  noise->seq);
    failure_ = {Ending::Kind::other_data, first->seq};
    finale_ = {.waits = true};
    return {};
  }

  void describe_difference() {
    const Call& culprit = steps_.all[steps_.culprit].call;
    EffectReader effects;
    description_ = name_of_call(culprit, Deeds::of(culprit, effects).kernel) +
                   ", is the first to leave other data than on the reference";
  }

  Result<std::vector<Piece>> save(const std::string& driver, bool is_after) {
    const Trial trial{.driver = driver, .saving = Trial::Saving{failure_.seq, is_after, pointers_to_save(steps_)}};
    return try_whole(trial).and_then([](const TrialResult& result) -> Result<std::vector<Piece>> {
      if (result.ending.kind != Ending::Kind::stopped) return fail("the failure moves from one replay to the next");
      return result.saved;
    });
  }

  Result<> find_differing_bytes() {
    const auto right = save(options_.reference, true), wrong = save(options_.driver, true);
    CUDUMP_TRY(right);
    CUDUMP_TRY(wrong);
    const auto [one, other] = std::ranges::mismatch(*right, *wrong);
    if (one == right->end() || other == wrong->end()) return fail("the difference does not come again");
    const std::string expected = whole_.contents_of(*one).value_or(""), found = whole_.contents_of(*other).value_or("");
    constexpr uint64_t window = 16;
    const uint64_t start = (std::ranges::mismatch(expected, found).in1 - expected.begin()) / window * window;
    differing_ = {one->address + start, one->address + std::min(one->size, start + window)};
    return {};
  }

  // Nothing unless the draft fails as the run did. For a difference in data, what the reference leaves.
  std::optional<Piece> failure_of(const Draft& draft, bool relocates) {
    const Survey survey = Survey::of(draft.script);
    Trial trial{.driver = options_.driver, .relocates = relocates};
    if (failure_.kind == Ending::Kind::other_data) trial.saving = {draft.culprit_seq, true, {}, differing_};
    const auto tested = try_on(draft.script, survey, trial);
    const Ending::Kind wanted = trial.saving ? Ending::Kind::stopped : failure_.kind;
    const bool fails = tested && tested->ending.kind == wanted && is_same_fault(tested->ending.result, failure_.result);
    if (!fails || tested->ending.seq < draft.culprit_seq) return std::nullopt;
    if (failure_.kind == Ending::Kind::fault) finale_.fault = tested->ending.result;
    if (failure_.kind == Ending::Kind::fault || !has_reference()) return Piece{};
    trial.driver = options_.reference;
    const auto reference = try_on(draft.script, survey, trial);
    if (!check_limits()) return std::nullopt;
    // Where there is no reference to load, the recording has to stand for it.
    if (!trial.saving)
      return !reference || reference->ending.kind == Ending::Kind::agrees ? std::optional(Piece{}) : std::nullopt;
    if (!reference || reference->saved.empty() || reference->saved == tested->saved) return std::nullopt;
    return reference->saved.front();
  }

  bool takes(Choice choice, bool relocates) {
    const Draft draft = draft_of(whole_, steps_, choice, finale_);
    const std::optional<Piece> failure = failure_of(draft, relocates);
    if (!failure) return false;
    choice_ = std::move(choice);
    relocates_ = relocates;
    expected_ = *failure;
    options_.tell(fmt::format("{} left, after {}", counted(draft.calls, "call"), counted(trials_, "replay")));
    return true;
  }

  // The program is to get its addresses from the driver, so that is tried first.
  bool takes_anywhere(const Choice& choice) { return takes(choice, true) || takes(choice, false); }

  Result<> find_start() {
    const auto saved = finale_.waits
                           ? save(failure_.kind == Ending::Kind::fault ? options_.driver : options_.reference, false)
                           : std::vector<Piece>();
    std::vector<size_t> uploads;
    for (const Piece& piece : saved.value_or(std::vector<Piece>()))
      uploads.push_back(steps_.add_upload(piece, whole_.contents_of(piece).value_or("")));
    if (saved && takes_anywhere(slice_of(steps_, uploads, false))) return {};
    if (takes_anywhere(slice_of(steps_, {}, true)) || takes_anywhere(all_of(steps_))) return {};
    return fail("the failure does not come again when the calls are made by one thread, and no handle is destroyed");
  }

  // Tries to do without ever smaller runs of steps.
  void remove_steps() {
    for (size_t length = choice_.removable.size(); length > 0; length = length == 1 ? 0 : (length + 1) / 2) {
      for (size_t start = 0; start < choice_.removable.size();) {
        if (const Result<> within = check_limits(); !within)
          return options_.tell(within.error() + ", so more might be removed");
        Choice fewer = choice_;
        const auto first = fewer.removable.begin() + start;
        fewer.removable.erase(first, first + std::min(length, fewer.removable.size() - start));
        if (!takes(std::move(fewer), relocates_)) start += length;
      }
    }
  }

  Result<std::string> write() {
    is_finishing_ = true;
    const bool needs_addresses = !relocates_ && !takes(choice_, true);
    if (failure_.kind == Ending::Kind::other_data) finale_.expected = expected_;
    const Draft draft = draft_of(whole_, steps_, choice_, finale_);
    const fs::path& folder = options_.folder;
    CUDUMP_TRY(write_small_trace(draft.script, folder / "trace"));
    CUDUMP_TRY(write_source(draft.script, description_, folder));
    uint64_t size = 0;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder))
      if (entry.is_regular_file() && entry.path().parent_path().parent_path() != scratch_) size += entry.file_size();
    const std::string name = shell_word(folder.native());
    return fmt::format(
        "{0} holds {1} and {2}. In the whole run, {3}.\n  cd {0} && g++ main.cpp -lcuda && ./a.out\n  cudump replay "
        "{4} --all{5}\n{6}",
        name, counted(draft.calls, "call"), size_text(size), description_, shell_word((folder / "trace").native()),
        options_.driver.empty() ? "" : " --driver " + shell_word(options_.driver),
        needs_addresses ? "It failed only at the recorded addresses, which the trace has and main.cpp does not.\n"
                        : "");
  }

  const ReduceOptions& options_;
  fs::path scratch_;
  Clock::time_point deadline_ = Clock::now() + options_.time_limit;
  Clock::duration patience_ = Clock::duration::max();  // with one replay
  bool is_finishing_ = false;
  Script whole_;
  Survey whole_survey_ = Survey::of(whole_);
  uint64_t trials_ = 0;

  Ending failure_;
  std::string description_;
  Finale finale_;
  Span differing_;
  Steps steps_;
  // The least that has been seen to fail:
  Choice choice_;
  bool relocates_ = true;
  Piece expected_;
};

}  // namespace

Result<std::string> reduce(const Script& whole, const ReduceOptions& options) {
  const fs::path scratch = options.folder / ".scratch";
  std::error_code error;
  if (!fs::create_directory(scratch, error)) return fail("cannot create {}: {}", scratch.native(), error.message());
  Result<std::string> report = Reducer(whole, options, scratch).run();
  fs::remove_all(scratch, error);
  return report;
}

}  // namespace cudump::replay
