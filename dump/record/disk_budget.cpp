#include "dump/record/disk_budget.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

#include "base/files.h"
#include "dump/attach/apis.h"
#include "dump/record/settings.h"

namespace cudump {

// The processes of a host add up their sizes in one mapped word. Hosts cannot share one.
std::atomic<uint64_t>* DiskBudget::shared_total() {
  const std::filesystem::path path = settings().folder / fmt::format("{}{}", size_prefix, file_label(this_host()));
  const Descriptor file(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  if (!file || !within_file_size_limit(sizeof *total_) || posix_fallocate(file.get(), 0, sizeof *total_) != 0)
    return &own_total_;
  void* const word = mmap(nullptr, sizeof *total_, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  return word == MAP_FAILED ? &own_total_ : static_cast<std::atomic<uint64_t>*>(word);
}

Result<> DiskBudget::claim(uint64_t size) {
  const uint64_t limit = settings().max_size;
  if (limit == 0) return {};
  if (!total_) total_ = shared_total();
  // The schema is stored once, by whichever process comes first.
  const uint64_t room = limit - std::min<uint64_t>(limit, recorded_schema_text().size() + 4096);
  if (total_->fetch_add(size) + size <= room) return {};
  total_->fetch_sub(size);
  return fail("the trace has reached --max-size");
}

void DiskBudget::keep_newest(const std::filesystem::path& folder, SegmentName closed, uint64_t size) {
  if (settings().last == 0) return;
  closed_.emplace_back(closed, size);
  for (closed_size_ += size; !closed_.empty() && closed_size_ + largest_segment() > settings().last;
       closed_.pop_front()) {
    const auto [name, bytes] = closed_.front();
    unlink((folder / name.str()).c_str());
    closed_size_ -= bytes;
    if (total_) total_->fetch_sub(bytes);
  }
}

size_t DiskBudget::largest_segment() {
  size_t largest = size_t{4} << 20;
  for (const uint64_t limit : {settings().max_size, settings().last})
    if (limit != 0) largest = std::min<size_t>(largest, std::bit_floor(limit / 16));
  return largest;
}

}  // namespace cudump
