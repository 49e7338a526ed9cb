#include "analysis/check/findings.h"

#include <algorithm>

#include "base/sorting.h"

namespace cudump::check {
namespace {

// For one rule and function. A loop over sizes would otherwise fill the report.
constexpr size_t most_rows = 20;

}  // namespace

Finding* Findings::new_row(Finding finding, std::string_view function) {
  std::map<std::string, size_t>& places = places_[{finding.rule + (finding.certain ? "" : "?"), function}];
  finding.last_seq = finding.seq;
  if (const auto known = places.find(finding.message); known != places.end()) {
    rows_[known->second].last_seq = finding.seq;
    rows_[known->second].count += finding.count;
    return nullptr;
  }
  if (places.size() == most_rows) {
    Finding& last = rows_[std::ranges::max_element(places, {}, [](const auto& place) { return place.second; })->second];
    last.count += finding.count;
    last.last_seq = finding.seq;
    last.varies = true;
    return nullptr;
  }
  places[finding.message] = rows_.size();
  return &rows_.emplace_back(std::move(finding));
}

std::vector<Finding> Findings::take() {
  sort_stably(rows_, {}, &Finding::seq);
  return std::move(rows_);
}

}  // namespace cudump::check
