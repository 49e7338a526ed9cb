#include "replay/whole/checksums.h"

#include "base/text.h"
#include "trace/data/capture.h"

namespace cudump::replay {
namespace {

std::string spoilt_memory(const Work& work, const Scan& scan) {
  std::string text =
      fmt::format("is the first to leave other data than it did, in {} at {:#x}", size_text(scan.size), scan.address);
  if (!work.deeds.kernel) return text;
  text += fmt::format(" (parameter {})", scan.parameter);
  const std::string choice = LaunchChoice::text_for(work.deeds.kernel->name, work.call.tag(ordinal_tag));
  return text + "\n  to run it alone, record with --capture " + shell_word(choice);
}

}  // namespace

Result<std::vector<bool>> ChecksumCheck::agree(Replayer& replayer, const Work& work, const std::vector<Scan>& scans) {
  std::vector<Span> spans;
  for (const Scan& scan : scans) {
    const auto actual = reinterpret_cast<uintptr_t>(replayer.world().memory_at(scan.address));
    spans.push_back({actual, actual + scan.size});
  }
  return hasher_.hash(replayer.driver(), work.stream, spans).map([&](const std::vector<uint64_t>& hashes) {
    std::vector<bool> agrees(scans.size());
    for (size_t index = 0; index < scans.size(); ++index) agrees[index] = hashes[index] == scans[index].sums.hash;
    return agrees;
  });
}

Result<> ChecksumCheck::before(Replayer& replayer, const Work& work) {
  const Allocations& live = replayer.world().allocations();
  std::vector<Scan> early;
  scans_.clear();
  for (const Scan& scan : reader_.take(work.call)) {
    if (!live.at(scan.address) || !live.at(scan.address + scan.size - 1)) continue;
    // A baseline that is not of new memory is taken after a copy.
    (scan.has(Scan::is_baseline) && scan.has(Scan::is_new) ? early : scans_).push_back(scan);
  }
  const auto agrees = agree(replayer, work, early);
  CUDUMP_TRY(agrees);
  for (size_t index = 0; index < early.size(); ++index) states_[early[index].address] = {(*agrees)[index]};
  return {};
}

Result<> ChecksumCheck::after(Replayer& replayer, const Work& work) {
  const auto agrees = agree(replayer, work, scans_);
  CUDUMP_TRY(agrees);
  for (size_t index = 0; index < scans_.size(); ++index) {
    const Scan& scan = scans_[index];
    State& state = states_[scan.address];
    if (scan.has(Scan::is_exact)) state = {true};
    state.has_several_streams |= state.stream.value_or(work.stream) != work.stream;
    state.stream = work.stream;
    const bool was_equal = std::exchange(state.is_equal, (*agrees)[index]);
    if (scan.has(Scan::is_baseline)) continue;
    ++compared_;
    if (state.is_equal) continue;
    if (was_equal && !state.has_several_streams) {
      replayer.end(Ending::Kind::other_data, spoilt_memory(work, scan));
      break;
    }
    ++unsure_;
    if (was_equal && first_unsure_.empty()) first_unsure_ = name_of_call(work.call, work.deeds.kernel);
  }
  return {};
}

}  // namespace cudump::replay
