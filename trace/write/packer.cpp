#include "trace/write/packer.h"

#include <fcntl.h>
#include <unistd.h>

#include <map>

#include "base/files.h"
#include "base/text.h"
#include "trace/write/new_files.h"

namespace cudump {
namespace {

constexpr uint64_t largest_segment = uint64_t{8} << 20;
// Fewer are found as quickly by their own headers.
constexpr size_t fewest_indexed = 16;

uint64_t segment_size_under(uint64_t last) { return last == 0 ? largest_segment : std::min(largest_segment, last / 8); }

}  // namespace

Result<> Packer::write_to(Segment& segment, std::string_view bytes) {
  if (!within_file_size_limit(segment.size + bytes.size())) return tl::unexpected(error_text());
  // At the end, the buffer makes room for more than this.
  if (is_finishing_) {
    budget_.add(static_cast<int64_t>(bytes.size()));
  } else {
    Result<> claimed = budget_.claim(bytes.size());
    lacks_room_ = !claimed;
    if (!claimed) return claimed;
  }
  const int making = segment.size == 0 ? O_CREAT | O_EXCL : 0;
  const int file = open(segment.path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC | O_NOFOLLOW | making, 0600);
  int error = file >= 0 && write_all(file, bytes) ? 0 : errno;
  // A network file system sends the bytes, and reports a full disk, only now.
  if (file >= 0 && close(file) != 0 && error == 0) error = errno;
  lacks_room_ = error == ENOSPC || error == EDQUOT;
  if (error == 0) {
    if (segment.size == 0) inherit_access(segment.path);
    segment.size += bytes.size();
    return {};
  }
  budget_.add(-static_cast<int64_t>(bytes.size()));
  const bool is_undone = file < 0 || truncate(segment.path.c_str(), static_cast<off_t>(segment.size)) == 0;
  if (file >= 0 && segment.size == 0) unlink(segment.path.c_str());
  if (!is_undone || error == ENOENT || error == EEXIST) segment = {};
  return tl::unexpected(error_text(error));
}

void Packer::end(Segment& segment) {
  if (segment.index.size() >= fewest_indexed) static_cast<void>(write_to(segment, pack_index(segment.index)));
  segment = {};
}

void Packer::delete_oldest() {
  const uint64_t last = buffer_.header().last;
  std::map<uint32_t, uint64_t> sizes;
  uint64_t total = segment_size_under(last);
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder_, error), none; !error && entry != none;
       entry.increment(error)) {
    const auto name = SegmentName::parse(entry->path().filename().native());
    std::error_code gone;
    const uint64_t size = entry->file_size(gone);
    if (!name || name->has_definitions || gone) continue;
    sizes[name->number] = size;
    total += size;
  }
  for (const auto& [number, size] : sizes) {
    if (total <= last) break;
    total -= size;
    if (unlink((folder_ + '/' + SegmentName{false, number}.str()).c_str()) == 0)
      budget_.add(-static_cast<int64_t>(size));
  }
}

Result<> Packer::begin(Segment& segment, bool has_definitions) {
  BufferHeader& header = buffer_.header();
  if (header.last != 0 && !has_definitions) delete_oldest();
  if (segment.path.empty()) segment.path = folder_ + '/' + SegmentName{has_definitions, header.segments++}.str();
  buffer_.publish(&header, sizeof header);
  return write_to(segment, segment_header(header.schema.get()));
}

Result<> Packer::append(std::string_view block, bool is_definitions) {
  const std::lock_guard lock(lock_);
  Segment& segment = is_definitions ? definitions_ : calls_;
  const bool is_gone = segment.size != 0 && access(segment.path.c_str(), F_OK) != 0 && errno == ENOENT;
  const bool is_full =
      !segment.index.empty() && segment.size + block.size() > segment_size_under(buffer_.header().last);
  if (is_gone || is_full) end(segment);
  if (segment.size == 0) CUDUMP_TRY(begin(segment, is_definitions));
  const uint64_t offset = segment.size;
  CUDUMP_TRY(write_to(segment, block));
  segment.index.push_back({load<BlockHeader>(block.data()), offset});
  return {};
}

Result<> Packer::store(const Chunk& chunk) {
  std::unique_lock lock(lock_);
  auto packer = idle_ ? std::move(idle_) : std::make_unique<ChunkPacker>();
  lock.unlock();
  const BlockName name = chunk.name;
  const std::string block = packer->pack(chunk.filled(), name);
  lock.lock();
  idle_ = std::move(packer);
  lock.unlock();
  return append(block, name.lane == definitions_lane);
}

Result<bool> Packer::pack(Chunk& chunk) {
  auto expected = Chunk::State::closed;
  if (!chunk.state.compare_exchange_strong(expected, Chunk::State::packing)) return false;
  // Until it is free, a reader may find it twice, and never not at all.
  const Result<> stored = store(chunk);
  chunk.state = stored ? Chunk::State::free : Chunk::State::closed;
  buffer_.publish(&chunk, sizeof chunk);
  return stored.map([] { return true; });
}

Result<> Packer::finish(const std::function<bool()>& goes_on) {
  is_finishing_ = true;
  const size_t size = buffer_.size_on_disk();
  // A lane that was killed while it moved into a larger chunk has two of one name.
  std::map<BlockName, const Chunk*> left;
  const bool is_whole = size >= sizeof(BufferHeader) && for_each_chunk(buffer_.header(), size, [&](const Chunk& chunk) {
                          if (chunk.state == Chunk::State::free) return;
                          const Chunk*& fullest = left[chunk.name];
                          if (!fullest || fullest->used < chunk.used) fullest = &chunk;
                        });
  if (!is_whole) return fail("it is cut short or damaged");

  std::vector<BlockName> next;
  for (const auto& [name, chunk] : left) {
    if (!goes_on()) return {};
    CUDUMP_TRY(store(*chunk));
    if (!next.empty() && next.back().lane == name.lane) next.pop_back();
    next.push_back({name.lane, name.number + 1});
  }
  CUDUMP_TRY(append(pack_end(next), true));
  end(calls_);
  end(definitions_);
  if (unlink(buffer_.path().c_str()) == 0) budget_.add(-static_cast<int64_t>(size));
  return {};
}

}  // namespace cudump
