// Reads both runs again, for the values of the few calls that are reported on.
#pragma once

#include "analysis/diff/comparison.h"

namespace cudump::diff {

struct LeafChange {
  Change change;
  size_t argument;
  uint64_t noise_key;  // for Rules::noisy
};

class Details {
 public:
  // Keeps at most about `budget` bytes of calls that are not shown.
  Details(const Comparison& comparison, size_t budget) : comparison_(comparison), budget_(budget) {}

  void want(const Step& step, bool shown);
  void read();

  // Nothing if the calls were beyond the budget.
  std::optional<std::vector<LeafChange>> changes(const Step& step, bool with_opaque) const;
  std::optional<ShownCall> shown(int side, uint32_t seq) const;

 private:
  struct Wanted {
    const Match* match = nullptr;
    bool shown = false, read = false;
    uint64_t subject = 0;
    std::vector<Leaf> leaves;
    std::string texts;  // each leaf's path and text, each with a NUL
    std::vector<uint32_t> arguments;
    std::unique_ptr<ShownCall> call;
  };

  void read_side(int side);

  const Comparison& comparison_;
  size_t budget_;
  std::array<std::map<uint32_t, Wanted>, 2> wanted_;
};

// Compares the checksums of calls that have been paired.
struct DataSurvey {
  DataReport report;  // with no row yet
  std::optional<Step> first;
};

DataSurvey survey_data(const Comparison& comparison, bool opaque_counts);
// Adds the calls of A whose data differs.
void add_noisy_data(const Comparison& comparison, std::unordered_set<uint32_t>& calls);

}  // namespace cudump::diff
