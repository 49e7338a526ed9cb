// Every reader in modules/, on one input.
#include <algorithm>
#include <cstdlib>

#include "modules/extent.h"
#include "modules/kernels.h"
#include "modules/unpack.h"

namespace {

using namespace cudump::modules;

std::string_view memory;

size_t readable_prefix(const void* address, size_t size) {
  const uintptr_t offset = reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(memory.data());
  return offset < memory.size() ? std::min(size, memory.size() - offset) : 0;
}

void require_inside(std::string_view part) {
  if (readable_prefix(part.data(), part.size()) != part.size()) std::abort();
}

// A file cannot hold addresses, so small numbers at the start of a wrapper become places in it.
void relocate_wrapper(std::vector<char>& bytes) {
  for (size_t at = 8; at < 64; at += 8) {
    const uint64_t offset = read_at<uint64_t>(memory, at).value_or(0);
    if (offset == 0 || offset >= bytes.size()) continue;
    const char* address = &bytes[offset];
    std::memcpy(&bytes[at], static_cast<const void*>(&address), sizeof address);
  }
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer calls it.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  std::vector<char> bytes(data, data + size);
  memory = {bytes.data(), bytes.size()};
  if (format_of(memory) == Format::wrapper) relocate_wrapper(bytes);
  const Extent extent = find_extent(memory.data(), readable_prefix);
  if (extent.parts.empty() && extent.problem.empty()) std::abort();
  std::ranges::for_each(extent.parts, require_inside);

  for (const Entry& entry : list_entries(memory).entries) {
    require_inside(entry.payload);
    require_inside(entry.source_name);
    if (entry.target().size() > 16) std::abort();
  }
  const auto kernels = kernel_layouts(memory);
  if (!kernels.empty() && !kernels.back().name.empty() && kernel_layouts(memory, kernels.back().name, 90).size() != 1) {
    std::abort();
  }
  return 0;
}
