#pragma once

#include "analysis/check/report.h"
#include "trace/calls/call.h"

namespace cudump::check {

// Makes one row of findings that repeat.
class Findings {
 public:
  // `mention` gives the mentions. It is only called for a new row.
  template <class Mentions>
  void add(Finding finding, std::string_view function, Mentions&& mention) {
    latest_ = {latest_.back(), finding.seq};
    if (Finding* row = new_row(std::move(finding), function)) {
      row->mentions = mention();
      std::erase_if(row->mentions, [](const Mention& one) { return one.seq == 0; });
    }
  }
  bool explains(const Call& call) const { return latest_[0] == call.seq || latest_[1] == call.seq; }
  std::vector<Finding> take();

 private:
  Finding* new_row(Finding finding, std::string_view function);

  std::vector<Finding> rows_;
  // By rule and function, then by message.
  std::map<std::pair<std::string, std::string_view>, std::map<std::string, size_t>> places_;
  std::array<uint64_t, 2> latest_{};  // a finding about an earlier call may come in between
};

}  // namespace cudump::check
