#include "trace/write/disk_budget.h"

#include <fcntl.h>
#include <sys/mman.h>

#include "base/files.h"
#include "trace/calls/process.h"
#include "trace/write/new_files.h"

namespace cudump {

DiskBudget::DiskBudget(const std::filesystem::path& trace, uint64_t limit) : limit_(limit) {
  if (limit == 0 || trace.empty()) return;
  const std::filesystem::path path = trace / fmt::format("{}{}", size_prefix, file_label(this_host()));
  const Descriptor file(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600));
  if (!file || !within_file_size_limit(sizeof *total_) || posix_fallocate(file.get(), 0, sizeof *total_) != 0) return;
  inherit_access(path);
  void* const word = mmap(nullptr, sizeof *total_, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  if (word != MAP_FAILED) total_ = static_cast<std::atomic<uint64_t>*>(word);
}

DiskBudget::~DiskBudget() {
  if (total_ != &own_total_) munmap(total_, sizeof *total_);
}

Result<> DiskBudget::claim(uint64_t size) {
  constexpr uint64_t small_files = 4096;
  const uint64_t before = total_->fetch_add(size);
  if (limit_ == 0 || before + size + small_files <= limit_) return {};
  total_->fetch_sub(size);
  return fail("the trace has reached --max-size");
}

}  // namespace cudump
