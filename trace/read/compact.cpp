#include "trace/read/compact.h"

#include <atomic>
#include <future>

#include "trace/format/record.h"
#include "trace/read/lane_reader.h"

namespace cudump {
namespace {

namespace fs = std::filesystem;

// Packing less than this saves little, and a raw file that is cut loses only its last record.
constexpr size_t worth_packing = size_t{64} << 10;

Result<> compact_segment(const fs::path& path) {
  const auto file = map_file(path);
  if (!file) return tl::unexpected(file.error());
  SegmentReader reader(*file);
  if (reader.packed()) return {};
  SegmentPacker packer;
  Record record{};
  while (reader.next(record)) packer.add(record);
  const bool open = reader.state() == SegmentReader::State::open;
  if (open ? reader.has_hole() : reader.state() != SegmentReader::State::ended) return {};

  if (reader.offset() >= worth_packing) {
    if (open) packer.add({RecordKind::finished, record.ticks, {}});
    return write_file(path, packer.finish());
  }
  std::string trimmed(file->bytes.substr(0, reader.offset()));
  if (open) {
    trimmed.resize(trimmed.size() + head_size + 1);
    put_record(trimmed.data(), trimmed.data() + reader.offset(), RecordKind::finished, 0, {});
  }
  return write_file(path, trimmed);
}

}  // namespace

Result<> compact_processes(const fs::path& trace, const std::vector<const Process*>& processes) {
  std::vector<fs::path> segments;
  for (const Process* process : processes) {
    if (process->host != this_host() || process->is_running()) continue;
    for (const auto& [lane, numbers] : list_lanes(*process))
      for (const uint32_t number : numbers)
        segments.push_back(trace / process->folder / SegmentName{lane, number}.str());
  }

  std::atomic<size_t> next = 0;
  const auto work = [&]() -> Result<> {
    for (size_t index = 0; (index = next++) < segments.size();)
      if (auto done = compact_segment(segments[index]); !done) return done;
    return {};
  };
  std::vector<std::future<Result<>>> helpers(std::min<size_t>(std::thread::hardware_concurrency() / 2, 7));
  for (auto& helper : helpers) helper = std::async(work);
  Result<> outcome = work();
  for (auto& helper : helpers)
    if (auto done = helper.get(); !done) outcome = done;
  return outcome;
}

}  // namespace cudump
