// What a comparison has found. Strings are printable, and nothing in them is markup.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "trace/calls/process.h"

namespace cudump::diff {

// Objects go by the same names on both sides: mem#5+0x100.
struct ShownCall {
  struct Argument {
    std::string name, text;  // a raw call's arguments have no name
    bool changed = false;
  };

  uint64_t seq = 0;  // as in `show --json`
  ProcessName process;
  uint32_t tid = 0, depth = 0;
  std::string name;
  std::vector<Argument> arguments;
  std::string result;
  bool result_changed = false;
  std::string origin;  // "at train.py:30 in step", or empty
};

// Opaque bytes in their likeliest type. Both words of a double have the same reading.
struct Reading {
  std::string path, before, after;
  bool is_short = false;        // a short number on both sides, which always counts
  uint64_t begin = 0, end = 0;  // positions: one reading ends where the next in the struct begins
};

struct Change {
  std::string path;  // pCopy.Height, kernelParams[2]+0x18, result
  std::string before, after;
  bool opaque = false;
  std::optional<Reading> reading;
};

// What a difference in the GPU's work is about, in the order of a report.
enum class Topic : uint8_t { result, kernel, scalar, shape, copy, order, memory, pointer };

enum class Edit : uint8_t { same, changed, removed, inserted };

struct Row {
  Edit edit = Edit::same;
  std::optional<ShownCall> a, b;
  std::vector<Change> changes;
  size_t more_changes = 0;
};

// Differences that lie close together in one thread, with the calls around them.
struct Hunk {
  std::vector<Row> rows;
  bool goes_on = false;  // more differences follow directly
};

// One kind of difference, however often it occurs.
struct SummaryRow {
  Edit edit = Edit::changed;
  std::string function, kernel;
  Change change;        // the first occurrence; no path if the calls were not itemised
  bool uniform = true;  // every occurrence has the same values
  uint64_t count = 0;
  uint64_t first_a = 0, first_b = 0;  // seq, or 0 on the side that lacks the call
  std::string kernel_b;               // if another kernel takes its place
  std::string line;                   // of the first: "train.py:30", or empty
  std::optional<Topic> topic;         // none unless it is work
  bool follows = false;               // from a difference in work: it is a look-up, a query or a lazy load
  std::vector<Change> words;          // in the list of opaque bytes: those that differ in the first call
};

// Rows of the summary that say much the same about the work.
struct WorkRow {
  SummaryRow example;     // with the count of all their calls
  uint64_t subjects = 1;  // how many kernels or functions they are about
  std::string factor;     // between all their numbers, such as "1.5", or empty
};

// The calls of the rows that follow from the work or, if the work is the same, of all rows.
struct Sequels {
  uint64_t calls = 0;
  std::vector<std::pair<std::string, uint64_t>> functions;  // the most frequent first
};

// Where things lie, which counts only under --strict.
struct Placement {
  uint64_t blocks = 0;          // that keep another offset
  std::string before, after;    // of the first of them
  uint64_t swapped_events = 0;  // calls that take another event, with the same ordering

  bool differs() const { return blocks + swapped_events != 0; }
};

// The first copy or launch whose checksums differ.
struct DataDifference {
  Row row;
  bool is_launch = false;
  bool is_replaced = false;           // B launches another kernel
  uint64_t bytes_a = 0, bytes_b = 0;  // carried, or changed
  bool arguments_equal = false, opaque_equal = false;
  bool memory_equal = false;  // all that a launch could reach, before it ran
  std::string capture;        // a command for the first launch of B whose data differs, if there is one
  uint64_t capture_seq = 0;

  bool inputs_equal() const { return arguments_equal && memory_equal; }
};

// Counts of paired copies and launches.
struct DataReport {
  uint64_t compared = 0, different = 0;
  uint64_t one_sided = 0, noisy = 0;  // not compared
  std::optional<DataDifference> first;
};

struct SideInfo {
  std::string name;
  uint64_t calls = 0, compared = 0;
  std::vector<std::string> notices;
};

struct Report {
  SideInfo a, b;
  std::vector<Change> setup;  // these alone do not make the runs different
  uint64_t same = 0, changed = 0, removed = 0, inserted = 0;
  bool unrelated = false;  // so little matches that the details mean little

  std::vector<WorkRow> work;            // the most telling first, from each topic in turn
  bool sizes_lead = false;              // The runs part in a number or a size, from which other kernels may follow.
  std::vector<std::string> other_code;  // kernels whose launches changed, and that come from other modules in B
  std::optional<Row> first_work;
  Sequels sequels;
  Placement placement;

  std::vector<Hunk> hunks;  // the first ones, in the order of A
  bool more_hunks = false;
  std::optional<Row> first_result;  // the first pair of calls whose results differ
  std::vector<SummaryRow> summary;  // in the order of first occurrence

  // Calls that count as the same though opaque bytes differ, by function and kernel. Under --noise only the calls of
  // unnamed table slots that one side alone has, and under --strict none.
  std::vector<SummaryRow> opaque;
  uint64_t noisy_values = 0;  // learnt from --noise, and left out

  DataReport data;

  // For the order of the rows on the work.
  int place_of(Topic topic) const {
    const bool follows_sizes = sizes_lead && topic == Topic::kernel;
    return follows_sizes ? 2 * static_cast<int>(Topic::copy) + 1 : 2 * static_cast<int>(topic);
  }
  bool calls_differ() const { return changed + removed + inserted != 0; }
  bool different() const { return calls_differ() || data.different != 0; }
};

// The ranks of one job, compared with each other.
struct RanksReport {
  struct Departure {
    uint32_t rank = 0;
    std::string host;
    std::vector<SummaryRow> summary;  // A is the typical rank, and B this one; empty after the first few ranks
  };
  // Something on which no majority agrees.
  struct Split {
    std::string function, kernel, path;
    std::vector<std::set<uint32_t>> groups;
  };

  std::string name;
  std::set<uint32_t> ranks;
  std::set<uint32_t> silent;  // of the job, but not in the trace
  uint32_t typical = 0;
  std::vector<Departure> departures;
  std::vector<Split> splits;      // in calls or results
  std::vector<Split> own_values;  // arguments that go by rank, such as a device; not counted
  std::vector<std::string> notices;

  bool different() const { return !silent.empty() || !departures.empty() || !splits.empty(); }
};

}  // namespace cudump::diff
