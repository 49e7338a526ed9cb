#include "trace/read/text_log/common_ground.h"

#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>

namespace cudump::text_log {

Place place_in(Place outer, std::string_view name) { return XXH3_64bits_withSeed(name.data(), name.size(), outer); }

CommonGround CommonGround::of(std::span<const Survey> surveys) {
  CommonGround ground;
  for (const Survey& one : surveys) {
    ground.processes &= one.has_pids;
    ground.threads &= one.has_tids;
    ground.whole_bytes &= !one.shortens_bytes;
    ground.libraries &= one.has_libraries;
    for (const Survey& other : surveys) {
      if (one.has_foreign_tables && other.has_slots && !other.has_foreign_tables) ground.slots = false;
      for (const auto& [place, forms] : one.forms) {
        const auto fuller = other.forms.find(place);
        if ((forms & form::plain) == 0 || fuller == other.forms.end()) continue;
        if (const Forms lacking = fuller->second & ~forms) ground.unshared[place] |= lacking;
      }
    }
  }
  return ground;
}

std::vector<std::string> CommonGround::losses_of(const Survey& survey) const {
  std::vector<std::string> losses;
  const auto count = std::ranges::count_if(survey.forms, [&](const auto& entry) {
    const auto found = unshared.find(entry.first);
    return found != unshared.end() && (found->second & entry.second) != 0;
  });
  if (count != 0)
    losses.push_back(
        fmt::format("a log shows less of {} argument{}, and only that much is compared", count, count == 1 ? "" : "s"));
  if (survey.has_slots && !slots)
    losses.emplace_back("export-table calls are left out: the two tracers have other names for them");
  if (survey.has_libraries && !libraries)
    losses.emplace_back("calls of other libraries than the driver are left out: another run has none");
  return losses;
}

}  // namespace cudump::text_log
