#include "trace/read/format_2/block_store.h"

#include "base/compression.h"
#include "base/text.h"
#include "trace/format/folder.h"
#include "trace/write/pack_block.h"

namespace cudump {
namespace format_2 {
namespace {

// No more of a file is read. The tracer closes a segment at 8 MiB, unless one block is larger.
constexpr size_t largest_file = largest_block + (size_t{16} << 20);
constexpr size_t largest_list = size_t{64} << 20;

std::optional<BlockHeader> header_at(std::string_view bytes, uint64_t offset) {
  if (offset > bytes.size() || bytes.size() - offset < sizeof(BlockHeader)) return std::nullopt;
  const auto header = load<BlockHeader>(&bytes[offset]);
  return header.is_whole() ? std::optional(header) : std::nullopt;
}

template <class T>
std::optional<std::vector<T>> unpack_list(std::string_view frame) {
  const Result<std::string> bytes = decompress(frame, largest_list);
  if (!bytes) return std::nullopt;
  std::vector<T> items(bytes->size() / sizeof(T));
  bytes->copy(reinterpret_cast<char*>(items.data()), items.size() * sizeof(T));
  return items;
}

}  // namespace

std::string BlockStore::name() const { return printable(folder_.native()); }
std::string BlockStore::name_of(const std::string& file) const { return printable((folder_ / file).native()); }

void BlockStore::report(Gap::Cause cause, const std::string& file, std::string_view what) {
  Gap fault{cause, fmt::format("{} {}", name_of(file), what)};
  if (std::ranges::count(faults_, fault.message, &Gap::message) == 0) faults_.push_back(std::move(fault));
}

void BlockStore::note_end(BlockName next) { ends_[next.lane] = std::max(ends_[next.lane], next.number); }

void BlockStore::scan_buffer() {
  const std::string file(buffer_file);
  chunks_.clear();
  auto mapped = files_.read(folder_ / file, largest_file);
  has_buffer_ = mapped || files_.has(folder_ / file);
  is_alive_ = has_buffer_ ? std::nullopt : std::optional(false);
  if (!mapped) return has_buffer_ ? report(Gap::Cause::cut, file, "is missing: " + mapped.error()) : void();
  buffer_ = std::move(*mapped);
  if (buffer_.bytes.size() < sizeof(BufferHeader)) return report(Gap::Cause::cut, file, "is cut short");
  if (reinterpret_cast<uintptr_t>(buffer_.bytes.data()) % alignof(BufferHeader) != 0) {
    auto aligned = std::make_shared<std::vector<Chunk>>(buffer_.bytes.size() / sizeof(Chunk) + 1);
    auto* const start = reinterpret_cast<char*>(aligned->data());
    buffer_ = {{start, buffer_.bytes.copy(start, buffer_.bytes.size())}, aligned, buffer_.is_damaged};
  }
  const auto& header = *reinterpret_cast<const BufferHeader*>(buffer_.bytes.data());
  if (header.magic.get() != buffer_magic || buffer_.is_damaged) return report(Gap::Cause::damaged, file, "is damaged");
  schema_hash_ = header.schema.get();
  if (files_.may_grow()) is_alive_ = is_buffer_in_use(header, files_.path_of(folder_ / file));
  const bool is_whole = for_each_chunk(header, buffer_.bytes.size(), [&](const Chunk& chunk) {
    if (chunk.state == Chunk::State::free) return;
    const BlockName name = chunk.name;
    chunks_.emplace(name, &chunk);
    note_end({name.lane, name.number + 1});
  });
  // A running process may have made it longer since it was mapped.
  const bool has_grown =
      files_.read(folder_ / file, largest_file).value_or(buffer_).bytes.size() > buffer_.bytes.size();
  if (!is_whole && !has_grown) report(Gap::Cause::cut, file, "is cut short or damaged");
}

void BlockStore::add(const IndexEntry& entry, const std::string& file, std::string_view bytes) {
  const BlockName name = entry.header.name;
  if (name.lane == index_lane) return report(Gap::Cause::damaged, file, "has a damaged index, and is read without it");
  if (name.lane != end_lane) {
    packed_.try_emplace(name, Packed{entry.header, &file, entry.offset});
    return note_end({name.lane, name.number + 1});
  }
  const std::string_view frame =
      bytes.substr(std::min(capped_sum(entry.offset, sizeof(BlockHeader)), bytes.size()), entry.header.size);
  const auto ends = header_at(bytes, entry.offset) ? unpack_list<BlockName>(frame) : std::nullopt;
  if (!ends) return report(Gap::Cause::damaged, file, fmt::format("is damaged near byte {}", entry.offset));
  for (const BlockName next : *ends) note_end(next);
  has_end_ = true;
}

bool BlockStore::read_index(const std::string& file, std::string_view bytes) {
  const auto size = load<uint32_t>(&bytes[bytes.size() - sizeof(uint32_t)]);
  const auto header = size <= bytes.size() ? header_at(bytes, bytes.size() - size) : std::nullopt;
  if (!header || header->name.lane != index_lane || size < sizeof(BlockHeader) + sizeof size) return false;
  const std::string_view frame =
      bytes.substr(bytes.size() - size + sizeof(BlockHeader), size - sizeof(BlockHeader) - sizeof size);
  const auto entries = unpack_list<IndexEntry>(frame);
  if (!entries) return false;
  for (const IndexEntry& entry : *entries) add(entry, file, bytes);
  return true;
}

void BlockStore::scan_segment(const std::string& file, Segment& segment) {
  const auto mapped = files_.read(folder_ / file, largest_file);
  if (!mapped)
    return files_.has(folder_ / file) ? report(Gap::Cause::cut, file, "is missing: " + mapped.error()) : void();
  const std::string_view bytes = mapped->bytes;
  // While there is a buffer, a packer may be writing the last block, or have been killed at it. Its chunk is still
  // there.
  const auto report_cut = [&] {
    if (!has_buffer_)
      report(Gap::Cause::cut, file, fmt::format("is cut short; it is read up to byte {}", segment.scanned));
  };
  if (bytes.size() < std::max(sizeof(SegmentHeader), segment.scanned)) return report_cut();
  if (segment.scanned == 0) {
    const auto header = load<SegmentHeader>(bytes.data());
    const bool has_other_schema = !schema_hash_.empty() && schema_hash_ != header.schema.get();
    if (header.magic.get() != SegmentHeader::signature || has_other_schema || mapped->is_damaged)
      report(Gap::Cause::damaged, file, "is damaged");
    if (schema_hash_.empty()) schema_hash_ = header.schema.get();
    segment.scanned = sizeof header;
  }
  segment.is_done = read_index(file, bytes);
  while (!segment.is_done && segment.scanned < bytes.size()) {
    const uint64_t left = bytes.size() - segment.scanned;
    const std::optional<BlockHeader> header = header_at(bytes, segment.scanned);
    if (left < sizeof(BlockHeader) || (header && header->size > left - sizeof(BlockHeader))) return report_cut();
    if (header) {
      add({*header, segment.scanned}, file, bytes);
      segment.scanned += sizeof(BlockHeader) + header->size;
      continue;
    }
    report(Gap::Cause::damaged, file,
           fmt::format("is damaged near byte {}; reading goes on at its next block", segment.scanned));
    do segment.scanned = std::min(bytes.find(BlockHeader::signature, segment.scanned + 1), bytes.size());
    while (segment.scanned < bytes.size() && !header_at(bytes, segment.scanned));
  }
}

// A chunk is freed only once a segment has its block, so the buffer is looked at first.
std::vector<Gap> BlockStore::scan() {
  if (!has_end_ || has_buffer_) {
    scan_buffer();
    for (const std::string& file : files_.list(folder_))
      if (SegmentName::parse(file)) segments_.try_emplace(file);
    for (auto& [file, segment] : segments_)
      if (!segment.is_done) scan_segment(file, segment);
  }
  // With no end, nothing says that a lane is all there.
  const bool is_begun = !segments_.empty() || (has_buffer_ && has_faults());
  const bool lacks_end = is_begun && !has_end_ && (!has_buffer_ || has_faults());
  std::vector<Gap> gaps = faults_;
  if (lacks_end)
    gaps.push_back({Gap::Cause::unended, name() + " is cut short or damaged, so its last calls may be missing"});
  return gaps;
}

std::vector<uint32_t> BlockStore::numbers() const {
  std::vector<uint32_t> lanes;
  lanes.reserve(ends_.size());
  for (const auto& [lane, end] : ends_) lanes.push_back(lane);
  return lanes;
}

// Segments are numbered in a row.
bool BlockStore::lacks_segments() const {
  return std::ranges::any_of(segments_, [&](const auto& entry) {
    const bool is_deleted = !files_.has(folder_ / entry.first);
    return is_deleted || SegmentName::parse(entry.first).value_or(SegmentName{}).number >= segments_.size();
  });
}

uint32_t BlockStore::end_of(uint32_t lane) const {
  const auto found = ends_.find(lane);
  return found == ends_.end() ? 0 : found->second;
}

uint32_t BlockStore::next_present(BlockName name) const {
  const auto next_in = [&](const auto& blocks) {
    const auto found = blocks.lower_bound(name);
    return found != blocks.end() && found->first.lane == name.lane ? found->first.number : end_of(name.lane);
  };
  return std::min(next_in(packed_), next_in(chunks_));
}

const BlockStore::Packed* BlockStore::find_packed(BlockName name) const {
  const auto found = packed_.find(name);
  return found == packed_.end() ? nullptr : &found->second;
}

// An archive's member is unpacked whole, so the last few are kept.
Result<FileBytes> BlockStore::read_archived(const Packed& block, size_t size) {
  constexpr size_t most_recent = 3;
  const auto recent = std::ranges::find(recent_, block.segment, [](const auto& entry) { return entry.first; });
  Result<FileBytes> file =
      recent != recent_.end() ? recent->second : files_.read(folder_ / *block.segment, largest_file);
  CUDUMP_TRY(file);
  if (recent == recent_.end()) recent_.emplace_back(block.segment, *file);
  if (recent_.size() > most_recent) recent_.pop_front();
  file->bytes = file->bytes.substr(std::min<size_t>(block.offset, file->bytes.size()), size);
  return file;
}

Result<FileBytes> BlockStore::read(const Packed& block) {
  const size_t size = sizeof(BlockHeader) + block.header.size;
  const Result<FileBytes> part = files_.may_grow()
                                     ? read_part(files_.path_of(folder_ / *block.segment), block.offset, size)
                                     : read_archived(block, size);
  return !part || part->bytes.size() == size ? part : fail("the file ends in it");
}

std::optional<BlockStore::CopiedChunk> BlockStore::copy_chunk(BlockName name) const {
  std::optional<CopiedChunk> fullest;
  for (auto [found, end] = chunks_.equal_range(name); found != end; ++found) {
    const Chunk& chunk = *found->second;
    const auto is_named = [&] { return chunk.state != Chunk::State::free && chunk.name.load() == name; };
    const bool is_open = chunk.state == Chunk::State::open;
    if (!is_named()) continue;
    CopiedChunk copy{std::string(chunk.filled()), is_open};
    std::atomic_thread_fence(std::memory_order_acquire);
    if (is_named() && (!fullest || fullest->records.size() < copy.records.size())) fullest = std::move(copy);
  }
  return fullest;
}

bool BlockStore::is_unchanged(BlockName name, size_t used) const {
  if (chunks_.count(name) != 1) return false;
  const Chunk& chunk = *chunks_.find(name)->second;
  return chunk.state == Chunk::State::open && chunk.used == used && chunk.name.load() == name;
}

// The copy is as `run` would leave it: the chunks are packed into one more segment. A running program defines a thing
// before a call refers to it, so its calls are copied first.
Result<> BlockStore::for_each_file(const FileVisitor& visit) {
  scan();
  std::string last_segment = segment_header(schema_hash_);
  ChunkPacker packer;
  std::vector<BlockName> ends;
  std::vector<uint32_t> lanes = numbers();
  std::ranges::reverse(lanes);
  for (const uint32_t lane : has_buffer_ ? lanes : std::vector<uint32_t>()) {
    if (lane == definitions_lane) scan();
    BlockName name{lane, next_present({lane, 0})};
    for (bool is_open = false; !is_open && name.number < end_of(lane);) {
      const auto chunk = find_packed(name) ? std::nullopt : copy_chunk(name);
      if (chunk) {
        last_segment += packer.pack(chunk->records, name);
        is_open = chunk->is_open;
      }
      name.number = is_open ? name.number + 1 : next_present({lane, name.number + 1});
    }
    ends.push_back(name);
  }

  const bool was_unfinished = !ends.empty();
  if (was_unfinished) scan();
  for (const auto& [file, segment] : segments_) {
    const auto mapped = files_.read(folder_ / file, largest_file);
    // Under --last, the oldest calls of a running program are deleted.
    if (!mapped && !files_.has(folder_ / file)) continue;
    CUDUMP_TRY(mapped);
    const bool may_be_torn = was_unfinished && !segment.is_done;
    if (may_be_torn && segment.scanned == 0) continue;
    CUDUMP_TRY(visit(file, mapped->bytes.substr(0, may_be_torn ? segment.scanned : SIZE_MAX), true));
  }
  if (!was_unfinished) return {};
  SegmentName name{true, UINT32_MAX};
  while (segments_.contains(name.str())) --name.number;
  return visit(name.str(), last_segment + (has_faults() ? "" : pack_end(ends)), true);
}

}  // namespace format_2

std::unique_ptr<StoredLanes> lanes_of_format_2(const TraceFiles& files, const std::filesystem::path& folder) {
  return std::make_unique<format_2::BlockStore>(files, folder);
}

}  // namespace cudump
