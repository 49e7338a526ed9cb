#include "replay/whole/kernel_times.h"

#include "base/text.h"
#include "formatters/render/short_text.h"
#include "replay/capture/launch.h"

namespace cudump::replay {
namespace {

bool is_timed(const Work& work) { return work.deeds.kernel || work.deeds.does(Verb::launches_graph); }

}  // namespace

// A driver may lack events. There are then no times, and the replay goes on.
Result<> KernelTimes::before(Replayer& replayer, const Work& work) {
  constexpr size_t most_under_way = 4096;
  if (!is_timed(work)) return {};
  const Driver& driver = replayer.driver();
  if (under_way_.size() >= most_under_way) collect(driver, most_under_way / 2);
  const Value handle = plain_value(work.deeds.function);
  // Loading it would count as its time.
  if (loaded_.insert(work.deeds.kernel).second && replayer.world().is_library_kernel(handle)) {
    CUfunction function = nullptr;
    CUDUMP_ASK(driver, cuKernelGetFunction, &function, reinterpret_cast<CUkernel>(replayer.world().handle(handle)));
  }
  Timing& timing = under_way_.emplace_back(Timing{work.deeds.kernel});
  CUDUMP_ASK(driver, cuEventCreate, &timing.start, 0);
  CUDUMP_ASK(driver, cuEventCreate, &timing.end, 0);
  CUDUMP_ASK(driver, cuEventRecord, timing.start, work.stream);
  return {};
}

Result<> KernelTimes::after(Replayer& replayer, const Work& work) {
  if (is_timed(work)) CUDUMP_ASK(replayer.driver(), cuEventRecord, under_way_.back().end, work.stream);
  return {};
}

void KernelTimes::collect(const Driver& driver, size_t left) {
  if (under_way_.size() <= left) return;
  const RelaxedCapture relaxed(driver);
  for (; under_way_.size() > left; under_way_.pop_front()) {
    const auto& [kernel, start, end] = under_way_.front();
    if (const Result<double> microseconds = time_between(driver, start, end)) {
      Total& total = totals_[kernel ? kernel->signature : "(graphs)"];
      ++total.launches;
      total.nanoseconds += *microseconds * 1e3;
    }
    CUDUMP_ASK(driver, cuEventDestroy, start);
    CUDUMP_ASK(driver, cuEventDestroy, end);
  }
}

std::string KernelTimes::text() const {
  constexpr size_t name_columns = 100;
  if (totals_.empty()) return {};
  std::vector<std::pair<std::string, Total>> rows(totals_.begin(), totals_.end());
  std::ranges::stable_sort(rows, std::greater(), [](const auto& row) { return row.second.nanoseconds; });
  constexpr std::string_view line = "{:>10}  {:>8}  {:>10}  {}\n";
  std::string out = fmt::format(line, "time", "launches", "each", "kernel");
  for (const auto& [name, total] : rows) {
    const auto nanoseconds = static_cast<uint64_t>(total.nanoseconds);
    out += fmt::format(line, time_text(nanoseconds), total.launches, time_text(nanoseconds / total.launches),
                       shorten_kernel(printable(name), name_columns));
  }
  return out;
}

}  // namespace cudump::replay
