// Counts and times of calls, in memory that does not grow with the number of calls.
#pragma once

#include <map>

#include "analysis/calls/memo.h"
#include "trace/calls/stack.h"
#include "trace/effects/effects.h"
#include "trace/read/run.h"

namespace cudump {

// 32 buckets for each power of two, so a quantile is within 1/64 of the true one.
class LogHistogram {
 public:
  void add(uint64_t value, uint64_t count = 1);
  // By nearest rank. Nothing if it is empty.
  std::optional<uint64_t> percentile(unsigned percent) const;

 private:
  void make_room_for(size_t bucket);

  std::vector<uint64_t> buckets_;  // from the lowest that is used to the highest
  size_t first_bucket_ = 0;
  uint64_t count_ = 0, least_ = UINT64_MAX, most_ = 0;
};

class CallStatistics {
 public:
  enum class By : uint8_t { function, kernel, thread, caller, rank };
  struct Row {
    std::string name;
    uint64_t calls = 0, errors = 0, total_ns = 0;
    LogHistogram times;  // of the calls that returned

    void add_time(int64_t nanoseconds, uint64_t count = 1);
  };

  explicit CallStatistics(By by) : by_(by) {}

  bool goes_by_values() const { return by_ == By::caller || by_ == By::kernel; }
  // Else an outline is enough for add().
  bool needs_values(const Call& call);
  void add(const Call& call);
  // For a repeat that has just been added: takes those behind it too, as far as their bodies are known.
  void add_repeats(const Call& call, CallSource& source);
  // After the last of those.
  void settle_repeats();
  // The longest total first.
  std::vector<const Row*> rows() const;

 private:
  // Repeats of one body mostly have the same estimate, so they are counted first and added to their row in one go.
  struct Tally {
    Row* row = nullptr;
    const Process* process = nullptr;
    uint64_t ticks = 0, count = 0;

    void settle();
  };

  Row* row_of(const Call& call);
  Row* look_up_row(const Call& call);
  Row& row_named(const std::string& name);

  By by_;
  EffectReader effects_;
  StackTable stacks_;
  std::map<std::string, Row> rows_;
  Memo<Row*> known_rows_;
  Memo<Tally> tallies_;
};

}  // namespace cudump
