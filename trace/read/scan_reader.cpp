#include "trace/read/scan_reader.h"

namespace cudump {

bool ScanReader::read_one() {
  if (!records_) {
    records_.emplace(process_.lanes->open(scans_lane));
    if (process_.is_running()) records_->source().stop_at_present();
  }
  const std::optional<Record> record = records_->next(false);
  std::vector<Gap> gaps = records_->source().take_gaps();
  const bool is_sound = record && record->body.size() >= sizeof(Scan);
  if (record && !is_sound) gaps.push_back({Gap::Cause::damaged, "a scan of a tensor is malformed"});
  if (!gaps.empty()) run_.add_gaps(std::move(gaps), &process_);
  if (!is_sound) return record.has_value();
  const auto scan = load<Scan>(record->body.data());
  last_read_ = scan.call;
  ahead_[scan.call].push_back(scan);
  return true;
}

std::vector<Scan> ScanReader::take(const Call& call) {
  const uint64_t number = call.tag(scan_tag);
  if (number == 0 || !process_.lanes) return {};
  bool has_more = true;
  while (last_read_ <= number && has_more) has_more = read_one();
  // Those of calls that nobody asks for.
  constexpr size_t most_ahead = 1 << 12;
  while (ahead_.size() > most_ahead) ahead_.erase(ahead_.begin());
  const auto found = ahead_.extract(number);
  return found ? std::move(found.mapped()) : std::vector<Scan>();
}

}  // namespace cudump
