#include "trace/write/lane_writer.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "base/undisturbed.h"

namespace cudump {
namespace {

constexpr size_t smallest_segment = size_t{16} << 10;
constexpr size_t longest_reason = 200;
// Kept free at a segment's end for overshoot, and for the record that says why a full disk stopped the lane.
constexpr size_t reserve = 320;

// A store into a page that the disk has no room for would be a SIGBUS.
bool reserve_disk(int file, size_t size) {
  if (!within_file_size_limit(size)) return false;
  do errno = posix_fallocate(file, 0, static_cast<off_t>(size));
  while (errno == EINTR);
  if (errno != 0) return false;
  // Filling the page cache by writing costs a third of what faulting its pages in does.
  static constexpr size_t step = size_t{1} << 20;
  static constinit std::array<char, step> zeros{};  // not const, so that it takes no room in the file
  for (size_t done = 0; done < size; done += step)
    if (!write_all(file, {zeros.data(), std::min(step, size - done)})) return false;
  return true;
}

// clear() would keep a block behind a tagged pointer, which the program's leak checker reports as possibly lost.
void release(std::filesystem::path& path) { std::filesystem::path().swap(path); }

}  // namespace

Record LaneWriter::peek(const Encoder& out) const {
  const auto tag = static_cast<uint8_t>(*out.data());
  return {static_cast<RecordKind>(tag >> 3), now_, out.written().substr(1 + number_length(tag))};
}

void LaneWriter::set_thread(uint32_t tid, uint32_t ordinal, uint64_t ticks) {
  thread_ = {tid, ordinal};
  Encoder out = begin(RecordKind::thread, ticks);
  out.plain(thread_);
  commit(out);
}

void LaneWriter::abandon() {
  release(folder_);
  unmap();
  free_ = no_room_.data();
  limit_ = free_ + head_size;
}

void LaneWriter::unmap() {
  if (!segment_.empty()) munmap(segment_.data(), segment_.size());
  segment_ = {};
}

Result<std::span<char>> LaneWriter::create_segment(size_t size) {
  if (auto admitted = owner_.admit(next_, size); !admitted) return tl::unexpected(admitted.error());
  // It gets its name only once it is valid, so a kill never leaves something that looks cut.
  const std::filesystem::path partial = folder_ / (".partial-" + next_.str());
  const Descriptor file(open(partial.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  void* memory = MAP_FAILED;
  if (file && reserve_disk(file.get(), size))
    memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  if (memory != MAP_FAILED) {
    char* const start = static_cast<char*>(memory);
    raw_magic.copy(start, raw_magic.size());
    const std::string_view thread(reinterpret_cast<const char*>(thread_.data()), sizeof thread_);
    first_free_ = put_record(start, start + raw_magic.size(), RecordKind::begin, last_ticks_, thread) - start;
    if (rename(partial.c_str(), (folder_ / next_.str()).c_str()) == 0) return std::span(start, size);
  }
  const std::string cause = error_text();
  if (memory != MAP_FAILED) munmap(memory, size);
  unlink(partial.c_str());
  return fail("{}", cause);
}

void LaneWriter::end_segment(RecordKind kind, std::string_view reason) {
  if (segment_.empty()) return;
  put_record(segment_.data(), free_, kind, 0, reason.substr(0, longest_reason));
  const size_t size = segment_.size();
  unmap();
  if (kind == RecordKind::continued) owner_.segment_closed({next_.lane, next_.number - 1}, size);
}

std::span<char> LaneWriter::use_scratch(std::string_view written, size_t needed) {
  const std::span<char> memory = scratch_.enlarge(written, needed + head_size);
  std::memmove(memory.data() + head_size, memory.data(), written.size());
  free_ = memory.data();
  limit_ = free_ + memory.size();
  return memory.subspan(head_size);
}

std::span<char> LaneWriter::enlarge(std::string_view written, size_t needed) {
  const Undisturbed program;
  if (folder_.empty()) return use_scratch(written, needed);

  const size_t usual = std::min(std::max(2 * segment_.size(), smallest_segment), owner_.largest_segment());
  const size_t least = (written.size() + needed + 2 * reserve + smallest_segment - 1) & ~(smallest_segment - 1);
  const size_t size = least <= usual ? usual : 2 * least;
  auto created = create_segment(size);
  // The last of a disk is worth having.
  if (!created && size > least) created = create_segment(least);
  if (!created) {
    char* const record = free_;
    const std::span<char> memory = use_scratch(written, needed);
    char* const scratch = std::exchange(free_, record);
    end_segment(RecordKind::stopped, created.error());
    free_ = scratch;
    release(folder_);
    owner_.lane_stopped(created.error());
    return memory;
  }
  char* const record = created->data() + first_free_;
  written.copy(record + head_size, written.size());
  end_segment(RecordKind::continued, {});
  ++next_.number;
  segment_ = *created;
  free_ = record;
  limit_ = segment_.data() + segment_.size() - reserve;
  return {free_ + head_size, limit_};
}

}  // namespace cudump
