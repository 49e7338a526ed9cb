// In format 1 a lane is a chain of segment files, named LANE.SEGMENT. Its records are made into blocks as they are
// read.
#include "trace/read/lanes.h"

#include <set>

#include "base/text.h"
#include "trace/calls/block_builder.h"
#include "trace/read/format_1/segment_reader.h"

namespace cudump {
namespace format_1 {
namespace {

// No more of a segment is read. The tracer made none of a tenth of this size.
constexpr size_t largest_segment = size_t{256} << 20;
constexpr size_t calls_in_block = 2048;

std::string segment_name(uint32_t lane, uint32_t number) { return fmt::format("{}.{}", lane, number); }

class Lanes final : public StoredLanes {
 public:
  Lanes(const TraceFiles& files, std::filesystem::path folder) : files_(files), folder_(std::move(folder)) {}

  std::vector<Gap> scan() override {
    segments_.clear();
    for (const std::string& file : files_.list(folder_)) {
      std::string_view rest = file;
      const uint32_t lane = parse_number<uint32_t>(take_until(rest, '.')).value_or(0);
      const uint32_t number = parse_number<uint32_t>(rest).value_or(0);
      if (segment_name(lane, number) == file) segments_[lane].insert(number);
    }
    return {};
  }

  std::vector<uint32_t> numbers() const override {
    std::vector<uint32_t> lanes;
    for (const auto& [lane, numbers] : segments_)
      if (!numbers.empty()) lanes.push_back(lane);
    return lanes;
  }

  std::unique_ptr<LaneSource> open(uint32_t lane) override;
  bool is_indexed() const override { return false; }

  // A running program defines a thing before a call refers to it, so the calls are copied first.
  Result<> for_each_file(const FileVisitor& visit) override {
    for (const bool definitions : {false, true}) {
      scan();
      for (const auto& [lane, numbers] : segments_)
        for (const uint32_t number : numbers)
          if ((lane == definitions_lane) == definitions) CUDUMP_TRY(copy(lane, number, visit));
    }
    return {};
  }

  const std::set<uint32_t>& segments_of(uint32_t lane) { return segments_[lane]; }
  Result<FileBytes> read(uint32_t lane, uint32_t number) const {
    return files_.read(folder_ / segment_name(lane, number), largest_segment);
  }
  std::string path_of(uint32_t lane, uint32_t number) const {
    return printable((folder_ / segment_name(lane, number)).native());
  }

 private:
  Result<> copy(uint32_t lane, uint32_t number, const FileVisitor& visit) const {
    const auto file = read(lane, number);
    // Under --last, a running program deletes its oldest calls.
    if (!file && !files_.has(folder_ / segment_name(lane, number))) return {};
    CUDUMP_TRY(file);
    // A copy, since its process may be writing on.
    return visit(segment_name(lane, number), std::string(file->bytes), file->bytes.starts_with(packed_magic));
  }

  const TraceFiles& files_;
  std::filesystem::path folder_;
  std::map<uint32_t, std::set<uint32_t>> segments_;
};

// After a fault it goes on with the next segment.
class Source final : public LaneSource {
 public:
  Source(Lanes& lanes, uint32_t lane) : lanes_(lanes), lane_(lane) {}

  std::optional<Piece> next(bool may_grow) override {
    for (bool is_at_end = false; !is_at_end && builder_.whole_calls() < calls_in_block;) {
      if (!faults_.empty() && builder_.whole_calls() != 0) break;
      if (!faults_.empty()) pass_faults();
      is_at_end = !read_record() && faults_.empty() && (may_grow || !find_hole());
      if (is_at_end && !may_grow) builder_.close_group();
    }
    if (builder_.whole_calls() == 0) return std::nullopt;
    return Piece{builder_.take()};
  }

  Block peek_open_group() const override { return builder_.peek_open_group(); }
  void stop_at_present() override {
    if (const std::set<uint32_t>& numbers = lanes_.segments_of(lane_); !numbers.empty())
      last_number_ = *numbers.rbegin();
  }

 private:
  // Calls are not joined across them.
  void pass_faults() {
    for (Gap& fault : std::exchange(faults_, {})) gaps_.push_back(std::move(fault));
    builder_.close_group();
  }

  void report(Gap::Cause cause, std::string_view what) {
    faults_.push_back({cause, fmt::format("{} {}", lanes_.path_of(lane_, next_number_ - 1), what)});
    segment_.reset();
  }

  void report_damage(std::string_view what) {
    report(Gap::Cause::damaged,
           fmt::format("is damaged near byte {} ({}); the rest of it is left out", segment_->offset(), what));
  }

  bool open_next_segment() {
    if (next_number_ > last_number_) return false;
    const bool promised = std::exchange(next_promised_, false);
    auto file = lanes_.read(lane_, next_number_);
    if (file) {
      ++next_number_;
      segment_.emplace(std::move(*file));
      return true;
    }
    if (promised) lanes_.scan();
    const std::set<uint32_t>& numbers = lanes_.segments_of(lane_);
    const auto later = numbers.upper_bound(next_number_);
    if (later == numbers.end() && !promised && !numbers.contains(next_number_)) return false;
    ++next_number_;
    if (later != numbers.end() && !numbers.contains(next_number_ - 1))
      report(Gap::Cause::dropped,
             fmt::format("and the calls in it are gone, as after --last; reading goes on at segment {}", *later));
    else
      report(Gap::Cause::cut, fmt::format("is missing: {}", file.error()));
    if (later != numbers.end()) next_number_ = *later;
    return later != numbers.end();
  }

  // The depth, and in an enter record the function, stand before the values.
  bool add(Record record) {
    const bool enters = record.kind == RecordKind::enter;
    if (enters || record.kind == RecordKind::succeeded || record.kind == RecordKind::failed) {
      const size_t prefix = sizeof record.depth + (enters ? sizeof record.function : 0);
      if (record.body.size() < prefix) return false;
      record.depth = record.body[0];
      if (enters) record.function = load<uint16_t>(&record.body[1]);
      record.body.remove_prefix(prefix);
    }
    return builder_.add(record);
  }

  // False if there is no more for now.
  bool read_record() {
    if (!segment_) return open_next_segment();
    Record record{};
    if (segment_->next(record)) {
      if (!ends_segment(record.kind)) {
        if (!add(record)) report_damage("a malformed call");
        return true;
      }
      next_promised_ = record.kind == RecordKind::continued;
      if (record.kind == RecordKind::stopped)
        report(Gap::Cause::stopped, fmt::format("is where recording stopped: {}", printable(record.body)));
      segment_.reset();
    } else if (segment_->state() == SegmentReader::State::cut) {
      report(Gap::Cause::cut, fmt::format("is cut short; it is read up to byte {}", segment_->offset()));
    } else if (segment_->state() == SegmentReader::State::damaged) {
      report_damage("a wrong checksum");
    }
    return !segment_;
  }

  // Looks at what lies behind the last record.
  bool find_hole() {
    if (!segment_) return false;
    // A segment is ended before a call goes into the next one. A kill between the two leaves only a begin record there.
    bool calls_follow = false;
    if (auto file = lanes_.read(lane_, next_number_)) {
      SegmentReader following(std::move(*file));
      Record record{};
      calls_follow =
          following.next(record) && following.next(record) && !ends_segment(record.kind) && !segment_->next(record);
    }
    if (calls_follow || segment_->has_hole()) report_damage("zeros in place of records");
    return !segment_;
  }

  Lanes& lanes_;
  uint32_t lane_;
  uint32_t next_number_ = 0, last_number_ = UINT32_MAX;
  bool next_promised_ = false;
  std::optional<SegmentReader> segment_;
  BlockBuilder builder_;
  std::vector<Gap> faults_;  // behind the calls in the builder
};

std::unique_ptr<LaneSource> Lanes::open(uint32_t lane) { return std::make_unique<Source>(*this, lane); }

}  // namespace
}  // namespace format_1

std::unique_ptr<StoredLanes> lanes_of_format_1(const TraceFiles& files, const std::filesystem::path& folder) {
  return std::make_unique<format_1::Lanes>(files, folder);
}

}  // namespace cudump
