// Reads both runs again, for the values of the few calls that are reported on.
#pragma once

#include "analysis/diff/changes.h"

namespace cudump::diff {

class Details {
 public:
  // Keeps at most about `budget` bytes of calls that are not shown.
  Details(const Comparison& comparison, size_t budget) : comparison_(comparison), budget_(budget) {}

  // A step that is `vital` is read whatever the budget, and so is a whole call.
  void want(const Step& step, Need need, bool vital = false);
  void read();

  // Nothing if the calls were beyond the budget.
  std::optional<std::vector<LeafChange>> changes(const Step& step, bool with_opaque) const;
  std::optional<ShownCall> shown(int side, uint32_t seq) const;
  // "train.py:30", in A if it has the call. It may be empty.
  std::string line_of(const Step& step) const;

 private:
  void read_side(int side);

  const Comparison& comparison_;
  size_t budget_;
  std::array<std::map<uint32_t, CallDetails>, 2> wanted_;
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
