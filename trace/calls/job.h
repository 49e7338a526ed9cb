// The processes that mpirun, torchrun or srun starts together.
#pragma once

#include <optional>
#include <set>
#include <vector>

#include "base/result.h"

namespace cudump {

constexpr uint32_t largest_job = uint32_t{1} << 20;

// What a launcher's variables say of this process.
struct JobPlace {
  uint32_t rank = 0, size = 0;
  uint32_t attempt = 0;  // torchrun starts a job again after a failure
  std::string job;       // empty if the launcher gives it no name

  // Nothing outside a job, or in a job of one.
  static std::optional<JobPlace> from_environment();
};

// Such as "0,4-7". With no list, every process is chosen, whether or not it has a rank.
class RankChoice {
 public:
  RankChoice() = default;
  explicit RankChoice(uint32_t rank) : ranges_{{rank, rank}} {}
  static Result<RankChoice> parse(std::string_view list);

  bool is_all() const { return ranges_.empty(); }
  bool has(std::optional<uint32_t> rank) const;
  // Those of the list that are not among `present`, as text. A range counts if any of it is.
  std::string lacking(const std::set<uint32_t>& present) const;

 private:
  std::vector<std::pair<uint32_t, uint32_t>> ranges_;
};

std::optional<uint32_t> parse_rank(std::string_view text);
// "0,4-7"
std::string rank_list(const std::set<uint32_t>& ranks);
// "rank 2", "ranks 0,4-7"
std::string ranks_text(const std::set<uint32_t>& ranks);

}  // namespace cudump
