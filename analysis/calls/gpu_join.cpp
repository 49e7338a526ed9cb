#include "analysis/calls/gpu_join.h"

#include <algorithm>

#include "base/sorting.h"

namespace cudump {

template <class OnLate>
std::optional<GpuWork> GpuJoin::next(Pass& pass, const OnLate& on_late) const {
  while (pass.window.size() < window_ && pass.unread != 0) {
    const GpuWork* work = pass.reader.next();
    if (!work) break;
    --pass.unread;
    if (work->work == 0) continue;
    if (work->work < pass.last_given)
      on_late(*work);
    else
      pass.window.push(*work);
  }
  if (pass.window.empty()) return std::nullopt;
  const GpuWork lowest = pass.window.top();
  pass.window.pop();
  pass.last_given = lowest.work;
  return lowest;
}

void GpuJoin::survey(const Process& process, Source& source) {
  Pass pass{{run_, process}, UINT64_MAX};
  bool overflowed = false;
  const auto keep = [&](const GpuWork& work) {
    overflowed = source.late.size() == most_late;
    if (!overflowed) source.late.emplace(work.work, work);
  };
  while (next(pass, keep)) continue;
  source.count = UINT64_MAX - pass.unread;
  if (overflowed)
    run_.add_gaps(
        {{Gap::Cause::dropped, fmt::format("GPU times are missing: more than {} ended far out of order", most_late)}});
}

const std::vector<GpuWork>& GpuJoin::work_of(const Process& process, uint64_t work) {
  found_.clear();
  if (work == 0) return found_;
  const auto [entry, is_new] = sources_.try_emplace(&process);
  Source& source = entry->second;
  if (is_new) survey(process, source);
  if (is_new || work <= source.forgotten) {
    source.pass.emplace(Pass{{run_, process}, source.count});
    source.recent.clear();
    source.forgotten = 0;
  }
  while (source.recent.empty() || source.recent.back().work <= work) {
    const std::optional<GpuWork> more = next(*source.pass, [](const GpuWork&) {});
    if (!more) break;
    source.recent.push_back(*more);
    for (; source.recent.size() > window_ && source.recent.front().work < work; source.recent.pop_front())
      source.forgotten = source.recent.front().work;
  }
  const auto in_order = std::ranges::equal_range(source.recent, work, {}, &GpuWork::work);
  found_.assign(in_order.begin(), in_order.end());
  for (auto [late, end] = source.late.equal_range(work); late != end; ++late) found_.push_back(late->second);
  sort_stably(found_, {}, &GpuWork::start);
  return found_;
}

}  // namespace cudump
