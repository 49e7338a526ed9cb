#include "formatters/checked_read.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "base/files.h"
#include "base/undisturbed.h"
#include "formatters/quiet.h"

namespace cudump {
namespace {

// The smallest page of any system. Larger ones are only probed more often than they need be.
constexpr uintptr_t page = 4096;

struct Stack {
  uintptr_t low = 0, high = 0;
  bool asked = false;
};
constinit thread_local Stack stack __attribute__((tls_model("initial-exec")));

[[gnu::noinline]] void find_stack() {
  const Undisturbed program;
  stack.asked = true;
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return;
  void* low = nullptr;
  size_t size = 0;
  // With no limit on its size, the first thread's stack is said to reach down over other mappings.
  constexpr size_t largest = size_t{256} << 20;
  if (pthread_attr_getstack(&attributes, &low, &size) == 0) {
    stack.high = reinterpret_cast<uintptr_t>(low) + size;
    stack.low = stack.high - std::min(size, largest);
  }
  pthread_attr_destroy(&attributes);
}

// For sandboxes that refuse process_vm_readv: the kernel reads what is written to a pipe.
size_t probe_with_pipe(const iovec* bytes, size_t count) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return 0;
  const Descriptor reading(ends[0]), writing(ends[1]);
  size_t readable = 0;
  while (readable < count && syscall(SYS_write, writing.get(), bytes[readable].iov_base, 1) == 1) ++readable;
  return readable;
}

[[gnu::noinline]] size_t probe(uintptr_t start, size_t size) {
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
    long readable = syscall(SYS_process_vm_readv, gettid(), &into, 1, bytes.data(), count, 0);
    if (readable < 0) readable = errno == EFAULT ? 0 : static_cast<long>(probe_with_pipe(bytes.data(), count));
    if (readable > 0) at = (at & ~(page - 1)) + readable * page;
    if (static_cast<size_t>(readable) < count) break;
  }
  return std::min(size, at - start);
}

}  // namespace

bool is_on_stack(const void* address, size_t size) {
  if (!stack.asked) [[unlikely]]
    find_stack();
  const auto start = reinterpret_cast<uintptr_t>(address);
  const auto here = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
  return here >= stack.low && start >= here && start < stack.high && size <= stack.high - start;
}

size_t readable_prefix(const void* address, size_t size) {
  if (is_on_stack(address, size)) return size;
  const auto start = reinterpret_cast<uintptr_t>(address);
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
