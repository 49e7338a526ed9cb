#include "formatters/checked_read.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <cstring>

#include "base/files.h"
#include "base/undisturbed.h"
#include "formatters/quiet.h"

namespace cudump {
namespace {

// The smallest page of any system. Larger ones are only probed more often than they need be.
constexpr uintptr_t page = 4096;

// For sandboxes that refuse process_vm_readv: the kernel reads what is written to a pipe.
size_t probe_with_pipe(const iovec* bytes, size_t count) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return 0;
  const Descriptor reading(ends[0]), writing(ends[1]);
  size_t readable = 0;
  while (readable < count && syscall(SYS_write, writing.get(), bytes[readable].iov_base, 1) == 1) ++readable;
  return readable;
}

// The kernel reads a signal mask before it looks at what to do with it, and refuses -1. That is a tenth of the cost of
// process_vm_readv.
int error_of_mask_at(uintptr_t address) {
  constexpr size_t mask_size = 8;
  const int before = errno;
  syscall(SYS_rt_sigprocmask, -1, address & ~(mask_size - 1), nullptr, mask_size);
  return std::exchange(errno, before);
}

// Emulators may test in another order, and Valgrind complains.
bool can_probe_with_masks() {
  enum Answer : uint8_t { unknown, yes, no };
  static constinit std::atomic<Answer> answer = unknown;
  if (answer == unknown) {
    const uint64_t readable = 0;
    const bool works = RUNNING_ON_VALGRIND == 0 && error_of_mask_at(page / 2) == EFAULT &&
                       error_of_mask_at(reinterpret_cast<uintptr_t>(&readable)) == EINVAL;
    answer = works ? yes : no;
  }
  return answer == yes;
}

// From wherever its end was when this library was loaded.
const uintptr_t heap_start = reinterpret_cast<uintptr_t>(sbrk(0));

bool is_on_heap(uintptr_t start, size_t size) {
  const auto end = reinterpret_cast<uintptr_t>(sbrk(0));
  return heap_start != 0 && start >= heap_start && start < end && size <= end - start;
}

[[gnu::noinline]] size_t probe(uintptr_t start, size_t size) {
  constexpr size_t most_by_masks = 4 * page;
  if (size <= most_by_masks && start < UINTPTR_MAX - 2 * most_by_masks && can_probe_with_masks()) {
    uintptr_t at = start;
    while (at - start < size && error_of_mask_at(at) == EINVAL) at = (at | (page - 1)) + 1;
    return std::min(size, at - start);
  }
  const Undisturbed program;
  const Quiet valgrind;
  size = std::min(size, UINTPTR_MAX - page - start);
  uintptr_t at = start;
  while (at - start < size) {
    std::array<iovec, 64> bytes;  // one of each page
    std::array<char, bytes.size()> copy;
    size_t count = 0;
    for (uintptr_t next = at; count < bytes.size() && next - start < size; next = (next | (page - 1)) + 1)
      bytes[count++] = {reinterpret_cast<void*>(next), 1};
    const iovec into{copy.data(), count};
    // By thread, not by process: the first thread may have ended.
    long readable = syscall(SYS_process_vm_readv, syscall(SYS_gettid), &into, 1, bytes.data(), count, 0);
    if (readable < 0) readable = errno == EFAULT ? 0 : static_cast<long>(probe_with_pipe(bytes.data(), count));
    if (readable > 0) at = (at & ~(page - 1)) + readable * page;
    if (static_cast<size_t>(readable) < count) break;
  }
  return std::min(size, at - start);
}

}  // namespace

void LiveStack::find_bounds() {
  const Undisturbed program;
  bounds = {UINTPTR_MAX, 0};
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return;
  void* low = nullptr;
  size_t size = 0;
  // With no limit on its size, the first thread's stack is said to reach down over other mappings.
  constexpr size_t largest = size_t{256} << 20;
  if (pthread_attr_getstack(&attributes, &low, &size) == 0) {
    bounds.high = reinterpret_cast<uintptr_t>(low) + size;
    bounds.low = bounds.high - std::min(size, largest);
  }
  pthread_attr_destroy(&attributes);
}

size_t readable_prefix(const void* address, size_t size) {
  if (LiveStack().holds(address, size)) return size;
  const auto start = reinterpret_cast<uintptr_t>(address);
  if (is_on_heap(start, size)) return size;
  return start < page || start >= UINTPTR_MAX - page || size == 0 ? 0 : probe(start, size);
}

size_t readable_string_length(const char* text, size_t limit) {
  size_t length = 0;
  for (size_t step = page - reinterpret_cast<uintptr_t>(text) % page; length < limit; step = 16 * page) {
    const size_t wanted = std::min(step, limit - length);
    const size_t found = strnlen(text + length, readable_prefix(text + length, wanted));
    length += found;
    if (found < wanted) break;
  }
  return length;
}

}  // namespace cudump
