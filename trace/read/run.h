// The one way to read what a program did, whether from a trace's folder, an archive, a growing trace or a text log.
#pragma once

#include <memory>
#include <span>

#include "formatters/user/user_formatters.h"
#include "trace/calls/job.h"
#include "trace/calls/repeat_row.h"

namespace cudump {

class RunLayouts;
class TraceFiles;

// Why a trace is not the whole run.
struct Gap {
  enum class Cause { cut, damaged, stopped, dropped, unended };
  Cause cause;
  std::string message;
  const Process* process = nullptr;  // whose calls are missing
};

// One pass over the calls of a run.
class CallSource {
 public:
  virtual ~CallSource() = default;
  // Nothing at the end. The call lives until the next one is asked for, and the caller may change it.
  Call* next() {
    Call* call = next_outline();
    while (call && !add_values(*call)) call = next_outline();
    return call;
  }
  // The same in two steps. The second is most of the work, and whoever has met the call's body before may leave it
  // out. If it fails, the call is malformed and is to be passed over.
  virtual Call* next_outline() = 0;
  virtual bool add_values(Call& /*call*/) { return true; }
  // In place of the second step, for whoever has met a launch like it. A source may decline.
  virtual std::optional<SplitLaunch> split_launch() { return std::nullopt; }
  // For a reader that would seldom meet a large body twice to its gain: such calls may then have 0 for their `body`.
  virtual void leave_large_bodies_unnumbered() {}

  // Passes over the repeats that follow the last call in its row, for as long as `takes` one, and says over how many.
  template <class Takes>
  size_t pass_repeats(const Takes& takes) {
    const RepeatRow row = rest_of_row();
    size_t taken = 0;
    while (taken < row.calls.size() && takes(row[taken])) ++taken;
    if (taken != 0) pass_in_row(taken);
    return taken;
  }
  virtual RepeatRow rest_of_row() { return {}; }
  virtual void pass_in_row(size_t /*calls*/) {}

  // The same beyond the row, for a reader that needs no times and has nothing to do for a call whose body `is_idle`.
  // That must stay so in the same circumstances.
  template <class IsIdle>
  size_t pass_idle_calls(uint64_t circumstances, const IsIdle& is_idle) {
    const auto [calls, bodies] = calls_ahead();
    const uint64_t mark = mix(circumstances, 0);
    size_t passed = 0;
    for (; passed < calls.size(); ++passed) {
      BodyOutline& body = bodies[calls[passed]];
      if (body.idle_in == mark) continue;
      if (!is_idle(body.identity)) break;
      body.idle_in = mark;
    }
    if (passed != 0) pass_ahead(passed);
    return passed;
  }
  virtual CallsAhead calls_ahead() { return {}; }
  virtual void pass_ahead(size_t /*calls*/) {}

  // The first call from this one on.
  Call* skip_to(uint64_t seq);
  // Of all calls, if an index tells.
  virtual std::optional<uint64_t> count() { return std::nullopt; }
  // Each passes over as many calls as an index lets it, which may be none: those before a call, before a time in
  // nanoseconds since 1970, or before the next of some threads.
  virtual void seek(uint64_t /*seq*/) {}
  virtual void seek_time(int64_t /*time*/) {}
  virtual void seek_thread(std::span<const uint64_t> /*tids*/) {}
  // When following, after next() has given nothing: looks for more. False once every process has ended and all is read.
  virtual bool poll() { return false; }
};

struct RunOptions {
  RankChoice ranks = {};                     // each must be there, unless the run is followed
  std::vector<std::string> formatters = {};  // files
  std::string host = {};                     // empty: any
  bool follow = false;                       // wait for a running program's calls in flight, and for its later ones
};

struct RunSource {
  std::string path;
  RankChoice ranks;
};

// Its calls can be read any number of times, by one thread at a time.
class Run {
 public:
  static Result<std::unique_ptr<Run>> open(const std::filesystem::path& path, const RunOptions& options = {});
  // In the order given. If any is a log, the traces are read as their text too, so that all have lost the same.
  static Result<std::vector<std::unique_ptr<Run>>> open_to_compare(const std::vector<RunSource>& sources,
                                                                   const std::vector<std::string>& formatter_files);
  Run();
  virtual ~Run();

  // The calls as its layouts and the user's formatters show them, and as they were recorded.
  std::unique_ptr<CallSource> read();
  virtual std::unique_ptr<CallSource> read_plain() = 0;
  // A trace gives just the calls of this process, numbered from 1. A text log gives all.
  virtual std::unique_ptr<CallSource> read_alone(const Process& /*process*/) { return read_plain(); }
  UserFormatters& formatters();
  RunLayouts& layouts() { return *layouts_; }
  bool has_layouts();

  // In the order that they started. The pointers last as long as the run.
  const std::vector<const Process*>& processes() const { return processes_; }
  // Takes in the definitions that a running process has added. It costs little when there is nothing new.
  virtual void refresh(const Process& /*process*/) {}
  virtual const TraceFiles& files() const = 0;
  // A text log has lost the types of its values, and says nothing of its set-up.
  virtual bool is_text() const { return false; }

  // What has been found missing or damaged so far, each thing once.
  const std::vector<Gap>& gaps() const { return gaps_; }
  void add_gaps(std::vector<Gap> gaps, const Process* process = nullptr);
  // What its processes have told the user, its gaps, and the trouble with its formatters, each once.
  virtual std::vector<std::string> notices() const;

 protected:
  std::vector<const Process*> processes_;

 private:
  Result<> load_formatters(const std::vector<std::string>& files);

  std::vector<Gap> gaps_;
  std::unique_ptr<UserFormatters> formatters_ = std::make_unique<UserFormatters>();
  std::unique_ptr<RunLayouts> layouts_;
  bool is_followed_ = false, has_sought_layouts_ = false;
};

}  // namespace cudump
