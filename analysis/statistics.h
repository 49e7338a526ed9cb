// Counts, times and bytes copied, in memory that does not grow with the number of calls.
#pragma once

#include <map>
#include <unordered_map>

#include "trace/range.h"
#include "trace/stack.h"

namespace cudump {

// 32 buckets for each power of two, so a quantile is within 1/64 of the true one.
class LogHistogram {
 public:
  void add(uint64_t value);
  // By nearest rank. Nothing if it is empty.
  std::optional<uint64_t> percentile(unsigned percent) const;

 private:
  std::map<uint64_t, uint64_t> buckets_;  // by their middles
  uint64_t count_ = 0, least_ = UINT64_MAX, most_ = 0;
};

class CallStatistics {
 public:
  enum class By : uint8_t { function, kernel, thread, caller };
  struct Row {
    std::string name;
    uint64_t calls = 0, errors = 0, total_ns = 0;
    LogHistogram times;  // of the calls that returned
  };

  explicit CallStatistics(By by) : by_(by) {}

  void add(const Call& call);
  // The longest total first.
  std::vector<const Row*> rows() const;

 private:
  Row* row_of(const Call& call);
  Row& row_named(const std::string& name);

  By by_;
  EffectReader effects_;
  StackTable stacks_;
  std::map<std::string, Row> rows_;
};

class CopyStatistics {
 public:
  struct Row {
    std::string_view from, to;
    uint64_t copies = 0, bytes = 0;
  };

  // Takes every call, since one that is not counted may allocate the memory of one that is.
  void add(const Call& call, bool counted);
  // The most bytes first.
  std::vector<Row> rows() const;

 private:
  struct Allocation {
    uint64_t size;  // 0 if unknown
    std::string_view side;
  };
  struct Memory {
    std::map<uint64_t, Allocation> allocations;
    std::unordered_map<uint64_t, uint64_t> array_elements;  // bytes, by handle
    uint64_t shaped = 0;                                    // the array last described

    void apply(const ResolvedEffect& effect);
    void allocate(const ResolvedEffect& effect);
    Range range_of(const ResolvedEffect& effect) const;
    std::string_view side_of(const Range& range) const;
  };

  EffectReader effects_;
  std::unordered_map<const Process*, Memory> memories_;
  std::map<std::pair<std::string_view, std::string_view>, Row> rows_;
};

}  // namespace cudump
