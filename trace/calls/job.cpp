#include "trace/calls/job.h"

#include <algorithm>
#include <array>

#include "base/environment.h"
#include "base/numbers.h"
#include "base/text.h"

namespace cudump {
namespace {

struct Launcher {
  const char *rank, *size, *job, *step = "", *attempt = "";
};

// One launcher may start another, so the innermost comes first. Slurm's size is a step's: a batch script has none.
constexpr std::array launchers{
    Launcher{"RANK", "WORLD_SIZE", "TORCHELASTIC_RUN_ID", "", "TORCHELASTIC_RESTART_COUNT"},
    Launcher{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "PMIX_NAMESPACE"},
    Launcher{"PMI_RANK", "PMI_SIZE", "PMI_JOBID"},
    Launcher{"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_JOB_ID", "SLURM_STEP_ID"},
};

void append_range(std::string& out, uint32_t first, uint32_t last) {
  if (!out.empty()) out += ',';
  out += first == last ? std::to_string(first) : fmt::format("{}-{}", first, last);
}

}  // namespace

std::optional<uint32_t> parse_rank(std::string_view text) {
  const auto number = parse_number<uint32_t>(text);
  return number <= largest_job ? number : std::nullopt;
}

std::optional<JobPlace> JobPlace::from_environment() {
  for (const Launcher& launcher : launchers) {
    const auto rank = parse_rank(environment_text(launcher.rank)), size = parse_rank(environment_text(launcher.size));
    if (!rank || !size || *size < 2 || *rank >= *size) continue;
    std::string job = environment_text(launcher.job);
    if (job == "none") job.clear();  // torchrun's default
    if (const std::string step = environment_text(launcher.step); !step.empty()) job += '.' + step;
    return JobPlace{*rank, *size, parse_rank(environment_text(launcher.attempt)).value_or(0), job};
  }
  return std::nullopt;
}

Result<RankChoice> RankChoice::parse(std::string_view list) {
  RankChoice choice;
  for (const std::string_view range : split(list, ',')) {
    const size_t dash = range.find('-');
    const auto first = parse_rank(range.substr(0, dash));
    const auto last = dash == std::string_view::npos ? first : parse_rank(range.substr(dash + 1));
    if (!first || !last || *first > *last)
      return fail("ranks are a list such as 0,4-7, up to {}, not \"{}\"", largest_job, printable(list));
    choice.ranges_.emplace_back(*first, *last);
  }
  return choice;
}

bool RankChoice::has(std::optional<uint32_t> rank) const {
  const auto holds = [&](const auto& range) { return rank && *rank >= range.first && *rank <= range.second; };
  return is_all() || std::ranges::any_of(ranges_, holds);
}

std::string RankChoice::lacking(const std::set<uint32_t>& present) const {
  std::string text;
  for (const auto& [first, last] : ranges_)
    if (present.lower_bound(first) == present.upper_bound(last)) append_range(text, first, last);
  return text;
}

std::string rank_list(const std::set<uint32_t>& ranks) {
  std::string text;
  uint32_t first = 0;
  for (const uint32_t rank : ranks) {
    if (!ranks.contains(rank - 1)) first = rank;
    if (!ranks.contains(rank + 1)) append_range(text, first, rank);
  }
  return text;
}

std::string ranks_text(const std::set<uint32_t>& ranks) {
  return (ranks.size() == 1 ? "rank " : "ranks ") + rank_list(ranks);
}

}  // namespace cudump
