#include "replay/memory/saved_memory.h"

#include <set>

#include "trace/data/capture.h"
#include "trace/data/host_data.h"

namespace cudump::replay {

Result<std::vector<SavedPart>> save_reached(const Driver& driver, const Allocations& live, std::vector<uint64_t> words,
                                            uint64_t most) {
  std::vector<SavedPart> parts;
  std::set<uint64_t> saved, followed;
  while (!words.empty()) {
    const uint64_t word = words.back();
    words.pop_back();
    for (const Allocation& reached : live.reached_from(word, most)) {
      // Parts end at multiples of their size, so that those of two windows are the same.
      for (uint64_t at = reached.span.begin, end = 0; at < reached.span.end; at = end) {
        end = std::min(reached.span.end, (at / Piece::largest + 1) * Piece::largest);
        if (!saved.insert(at).second) continue;
        SavedPart part{at, reached.actual_of(at), std::string(end - at, '\0')};
        const auto into = reinterpret_cast<uintptr_t>(part.bytes.data());
        // What the host may not read, a kernel may not either.
        if (CUDUMP_ASK(driver, cuMemcpy, into, part.actual, part.bytes.size()) != CUDA_SUCCESS) continue;
        std::string as_recorded = part.bytes;
        live.relocate_back(as_recorded);
        for_each_possible_pointer(as_recorded, [&](size_t /*offset*/, uint64_t pointer) {
          if (live.pointee_of(pointer) && followed.insert(pointer).second) words.push_back(pointer);
        });
        parts.push_back(std::move(part));
      }
    }
  }
  CUDUMP_TRY(driver.finish_work());
  std::ranges::sort(parts, {}, &SavedPart::recorded);
  return parts;
}

Result<> restore_saved(const Driver& driver, const std::vector<SavedPart>& parts) {
  for (const SavedPart& part : parts)
    CUDUMP_TRY(
        CUDUMP_CALL(driver, cuMemcpy, part.actual, reinterpret_cast<uintptr_t>(part.bytes.data()), part.bytes.size()));
  return driver.finish_work();
}

}  // namespace cudump::replay
