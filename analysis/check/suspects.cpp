#include "analysis/check/suspects.h"

#include "base/sorting.h"
#include "formatters/render/short_text.h"

namespace cudump::check {

std::string Suspect::name() const { return symbol().empty() ? "an unknown kernel" : short_name(kernel->signature); }

Suspects::Suspects(Charge of, const model::Unended& unended)
    : charge(of), is_cut(unended.is_cut), by_breadcrumbs(unended.by_breadcrumbs) {
  for (const model::PendingLaunch& launch : unended.launches)
    launches.push_back({launch.kernel, launch.seq, launch.run_by});
}

std::vector<Suspects::Group> Suspects::ranked() const {
  std::vector<Group> groups;
  std::unordered_map<std::string_view, size_t> places;
  for (const Suspect& launch : launches) {
    const auto [place, is_new] = places.try_emplace(launch.symbol(), groups.size());
    if (is_new) groups.push_back({&launch, 0});
    Group& group = groups[place->second];
    ++group.launches;
    if (launch.weight > group.likeliest->weight) group.likeliest = &launch;
  }
  sort_stably(groups, {}, [](const Group& group) { return std::pair(-group.likeliest->weight, group.likeliest); });
  return groups;
}

}  // namespace cudump::check
