#include <algorithm>

#include "analysis/diff/describe/describe.h"
#include "analysis/diff/diff.h"
#include "base/sorting.h"
#include "base/text.h"
#include "trace/calls/job.h"

namespace cudump::diff {
namespace {

// Describing a rank takes another comparison, unless the first rank is typical.
constexpr size_t most_described = 8;

using Question = std::tuple<std::string, std::string, std::string>;  // function, kernel and path

Question question_of(const SummaryRow& row) { return {row.function, row.kernel, row.change.path}; }

// Every rank is compared with the first. On each question, those that differ from it in the same way agree.
class RankVote {
 public:
  RankVote(const std::set<uint32_t>& ranks, const RankOpener& open, const Options& options)
      : open_(open), options_(options), first_(*ranks.begin()) {
    report_.ranks = ranks;
  }

  Result<RanksReport> run() {
    for (const uint32_t rank : report_.ranks) {
      if (rank == first_) continue;
      const auto summary = differences(first_, rank);
      CUDUMP_TRY(summary);
      if (!summary->empty() && against_first_.size() < most_described) against_first_[rank] = *summary;
      for (const SummaryRow& row : *summary) {
        Ballot& ballot = ballots_[question_of(row)];
        ballot.ways[rank] += fmt::format("{} {} {};", static_cast<int>(row.edit), row.count, row.change.after);
        ballot.is_argument &= row.edit == Edit::changed && row.change.path != "result";
      }
    }
    for (auto& [question, ballot] : ballots_) count(question, ballot);
    report_.typical = std::ranges::min(report_.ranks, {}, [&](uint32_t rank) { return departures_[rank].size(); });
    for (const auto& [rank, questions] : departures_)
      if (!questions.empty()) CUDUMP_TRY(describe(rank, questions));
    for (const auto& [notice, ranks] : notices_)
      report_.notices.push_back(ranks == report_.ranks ? notice : fmt::format("{}: {}", ranks_text(ranks), notice));
    return std::move(report_);
  }

 private:
  struct Ballot {
    std::map<uint32_t, std::string> ways;  // by rank; empty if it is like the first
    bool is_argument = true;
  };

  // The rank that the others are compared with.
  struct Anchor {
    Anchor(uint32_t number, std::unique_ptr<Run> opened, const Options& options)
        : rank(number), run(std::move(opened)), rules{options}, comparison(*run, rules) {
      rules.go_by_tensor_if(has_tensors(*run));
    }

    uint32_t rank;
    std::unique_ptr<Run> run;
    Rules rules;
    Comparison comparison;
  };

  Result<std::vector<SummaryRow>> differences(uint32_t one, uint32_t other) {
    if (one == first_ && against_first_.contains(other)) return against_first_[other];
    if (!anchor_ || anchor_->rank != one) {
      auto a = open_(one);
      CUDUMP_TRY(a);
      anchor_.emplace(one, std::move(*a), options_);
    }
    const auto b = open_(other);
    CUDUMP_TRY(b);
    CUDUMP_TRY(anchor_->comparison.load(**b));
    Report report = report_of(anchor_->comparison, options_.strict);
    for (const auto& [rank, run] : {std::pair(one, anchor_->run.get()), std::pair(other, b->get())}) {
      for (const std::string& notice : run->notices()) notices_[printable(notice)].insert(rank);
      for (const Process* process : run->processes()) hosts_[rank] = printable(process->host);
    }
    return std::move(report.summary);
  }

  void count(const Question& question, Ballot& ballot) {
    std::map<std::string, std::set<uint32_t>> by_way;
    for (const uint32_t rank : report_.ranks) by_way[ballot.ways[rank]].insert(rank);
    RanksReport::Split split{std::get<0>(question), std::get<1>(question), std::get<2>(question)};
    for (auto& [way, ranks] : by_way) split.groups.push_back(std::move(ranks));
    sort_stably(split.groups);
    const std::set<uint32_t>& largest = *std::ranges::max_element(split.groups, {}, &std::set<uint32_t>::size);
    if (2 * largest.size() <= report_.ranks.size())
      return (ballot.is_argument ? report_.own_values : report_.splits).push_back(std::move(split));
    for (const uint32_t rank : report_.ranks)
      if (!largest.contains(rank)) departures_[rank].insert(question);
  }

  Result<> describe(uint32_t rank, const std::set<Question>& questions) {
    RanksReport::Departure& departure = report_.departures.emplace_back(RanksReport::Departure{rank, hosts_[rank]});
    if (rank == report_.typical || report_.departures.size() > most_described) return {};
    auto summary = differences(report_.typical, rank);
    if (!summary) return tl::unexpected(summary.error());
    // Seen from another rank than the first, the same departure may have a question of its own.
    std::erase_if(*summary, [&](const SummaryRow& row) {
      return ballots_.contains(question_of(row)) && !questions.contains(question_of(row));
    });
    departure.summary = std::move(*summary);
    return {};
  }

  const RankOpener& open_;
  const Options& options_;
  uint32_t first_;
  std::optional<Anchor> anchor_;
  std::map<uint32_t, std::vector<SummaryRow>> against_first_;
  RanksReport report_;
  std::map<Question, Ballot> ballots_;
  std::map<uint32_t, std::set<Question>> departures_;
  std::map<uint32_t, std::string> hosts_;
  std::map<std::string, std::set<uint32_t>> notices_;
};

}  // namespace

Result<RanksReport> compare_ranks(const std::set<uint32_t>& ranks, const RankOpener& open, const Options& options) {
  return RankVote(ranks, open, options).run();
}

}  // namespace cudump::diff
