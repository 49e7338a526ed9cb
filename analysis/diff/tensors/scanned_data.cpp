#include "analysis/diff/tensors/scanned_data.h"

#include <algorithm>

namespace cudump::diff {

void ScannedData::add(const Scan& scan, DataSums& sums) {
  Known& known = tensors_[scan.address];
  const uint64_t change = scan.sums.hash - known.hash;
  known.hash = scan.sums.hash;
  if (scan.has(Scan::is_baseline)) return;
  if (scan.has(Scan::is_new)) {
    // A tensor may be left unwritten, or be given just what its block held. No one hash bears both.
    const bool is_written = change != 0 || scan.has(Scan::is_exact);
    known.contents = is_written ? scan.sums.hash - scan.sums.hash_of_kept : 0;
    sums.data += known.contents;
    sums.trimmed += scan.sums.hash;
    sums.size += is_written ? scan.size : 0;
    return;
  }
  const uint64_t before = std::exchange(known.contents, known.contents + change);
  if (scan.has(Scan::is_foreign)) return;
  sums.inputs += before;
  // A copy to the host is judged by the tensor that it comes from.
  const uint64_t written = scan.has(Scan::is_source) ? known.contents : change;
  sums.data += written;
  sums.trimmed += scan.has(Scan::is_source) ? scan.sums.hash : change;
  sums.size += written == 0 ? 0 : scan.size;
}

DataSums ScannedData::sums_of(const Call& call) {
  const std::vector<Scan> scans = scans_.take(call);
  if (scans.empty()) return {};
  DataSums sums;
  for (const Scan& scan : scans) add(scan, sums);
  const bool is_launch = std::ranges::none_of(
      scans, [](const Scan& scan) { return scan.has(Scan::is_copied) || scan.has(Scan::is_source); });
  // A hash is never 0, and only a launch has one of its inputs.
  return {sums.data << 1 | 1, sums.trimmed << 1 | 1, is_launch ? sums.inputs << 1 | 1 : 0, sums.size, true};
}

}  // namespace cudump::diff
