#include "trace/read/lane_reader.h"

#include "base/text.h"
#include "trace/read/trace_files.h"

namespace cudump {

std::map<uint32_t, std::set<uint32_t>> list_lanes(const Process& process) {
  std::map<uint32_t, std::set<uint32_t>> lanes;
  if (!process.files) return lanes;
  for (const std::string& file : process.files->list(process.folder))
    if (const auto name = SegmentName::parse(file)) lanes[name->lane].insert(name->number);
  return lanes;
}

Result<FileBytes> LaneReader::read_next_segment() const {
  return process_->files->read(process_->folder / SegmentName{lane_, next_number_}.str());
}

void LaneReader::report(Gap::Cause cause, std::string_view what) {
  const std::string file = SegmentName{lane_, next_number_ - 1}.str();
  gaps_.push_back({cause, fmt::format("{}/{} {}", printable(process_->folder.native()), file, what)});
  discontinuity_ = true;
}

void LaneReader::report_damage(std::string_view what) {
  const size_t offset = segment_ ? segment_->offset() : 0;
  report(Gap::Cause::damaged, fmt::format("is damaged near byte {} ({}); the rest of it is left out", offset, what));
  segment_.reset();
}

bool LaneReader::open_next_segment() {
  if (next_number_ > last_number_) return false;
  const bool promised = std::exchange(next_promised_, false);
  auto file = read_next_segment();
  if (!file) {
    const std::set<uint32_t> numbers = list_lanes(*process_)[lane_];
    const auto later = numbers.upper_bound(next_number_);
    if (later == numbers.end() && !promised && !numbers.contains(next_number_)) return false;
    ++next_number_;
    if (later != numbers.end() && !numbers.contains(next_number_ - 1))
      report(Gap::Cause::dropped,
             fmt::format("and the calls in it are gone, as after --last; reading goes on at segment {}", *later));
    else
      report(Gap::Cause::cut, fmt::format("is missing: {}", file.error()));
    if (later == numbers.end()) return false;
    next_number_ = *later;
    return true;
  }
  ++next_number_;
  segment_.emplace(std::move(*file));
  return true;
}

bool LaneReader::next(Record& record) {
  using State = SegmentReader::State;
  while (true) {
    if (!segment_) {
      if (!open_next_segment()) return false;
    } else if (segment_->next(record)) {
      if (!ends_segment(record.kind)) return true;
      next_promised_ = record.kind == RecordKind::continued;
      if (record.kind == RecordKind::stopped)
        report(Gap::Cause::stopped, fmt::format("is where recording stopped: {}", printable(record.body)));
      segment_.reset();
    } else if (segment_->state() == State::cut) {
      report(Gap::Cause::cut, fmt::format("is cut short; it is read up to byte {}", segment_->offset()));
      segment_.reset();
    } else if (segment_->state() == State::damaged) {
      report_damage("a wrong checksum");
    } else {
      return false;
    }
  }
}

void LaneReader::finish() {
  if (!segment_) return;
  // A segment is ended before a call goes into the next one. A kill between the two leaves only a begin record there.
  bool calls_follow = false;
  if (auto file = read_next_segment()) {
    SegmentReader following(std::move(*file));
    Record record{};
    calls_follow =
        following.next(record) && following.next(record) && !ends_segment(record.kind) && !segment_->next(record);
  }
  if (calls_follow || segment_->has_hole()) report_damage("zeros in place of records");
}

}  // namespace cudump
