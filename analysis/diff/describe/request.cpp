#include "analysis/diff/describe/request.h"

#include "analysis/stacks/resolver.h"

namespace cudump::diff {
namespace {

std::string side_name(const std::string& path, const std::string& ranks) {
  return ranks.empty() ? path : fmt::format("{}, rank {}", path, ranks);
}

}  // namespace

Result<Options> Request::options_for(const std::vector<Run*>& runs) const {
  Options chosen = options;
  chosen.stacks = [resolvers = std::make_shared<std::array<Resolver, 2>>()](int side) {
    Resolver& resolver = resolvers->at(side);
    resolver.forget_objects();
    return resolver.format();
  };
  for (const std::string& key : ignored)
    if (auto added = add_ignored(key, runs, chosen); !added) return fail("--ignore: {}", added.error());
  return chosen;
}

Result<Report> Request::compare() const {
  const std::string& path_b = b.empty() ? a : b;
  const std::string& list_b = ranks_b.empty() ? ranks_a : ranks_b;
  const auto in_a = RankChoice::parse(ranks_a), in_b = RankChoice::parse(list_b);
  if (!in_a || !in_b) return tl::unexpected(in_a ? in_b.error() : in_a.error());
  std::vector<RunSource> sources{{a, *in_a}, {path_b, *in_b}};
  for (const std::string& path : noise) sources.push_back({path, *in_a});
  const auto opened = Run::open_to_compare(sources, formatters);
  if (!opened) return tl::unexpected(opened.error());
  std::vector<Run*> runs;
  for (const auto& run : *opened) runs.push_back(run.get());

  auto report = options_for(runs).and_then(
      [&](const Options& chosen) { return diff::compare(*runs[0], *runs[1], std::span(runs).subspan(2), chosen); });
  CUDUMP_TRY(report);
  report->a.name = side_name(a, ranks_a);
  report->b.name = side_name(path_b, list_b);
  return report;
}

}  // namespace cudump::diff
