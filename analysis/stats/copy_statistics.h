// Bytes copied, by direction.
#pragma once

#include <map>
#include <unordered_map>

#include "analysis/calls/memo.h"
#include "analysis/model/address_space.h"
#include "trace/effects/range.h"

namespace cudump {

class CopyStatistics {
 public:
  struct Row {
    std::string_view from, to;
    uint64_t copies = 0, bytes = 0;
  };

  // What one call has copied from or to memory that is not pinned.
  struct Pageable {
    uint64_t bytes = 0;
    bool is_written = false;
  };

  struct Copy {
    std::string_view from, to;
    Range source, target;
  };

  bool concerns(const Call& call) {
    return call.succeeded() && concerned_.get(key_of(*call.function), [&] { return may_move_or_place(call); });
  }
  // Takes every call that concerns it, since one that is not counted may allocate the memory of one that is.
  Pageable add(const Call& call, bool counted, const std::function<void(const Copy&)>& visit = {});
  // The most bytes first.
  std::vector<Row> rows() const;

 private:
  // Only what is alive: the whole model remembers every allocation, so its memory grows with the run.
  struct Memory {
    AddressSpace addresses;
    std::unordered_map<uint64_t, uint64_t> array_elements;  // bytes, by handle
    uint64_t shaped = 0;                                    // the array last described

    void apply(const ResolvedEffect& effect);
    Range range_of(const ResolvedEffect& effect) const;
    std::string_view side_of(const Range& range) const;
    bool is_known(uint64_t address) const;
  };

  static bool may_move_or_place(const Call& call);

  Memo<bool> concerned_;
  EffectReader effects_;
  std::unordered_map<const Process*, Memory> memories_;
  std::map<std::pair<std::string_view, std::string_view>, Row> rows_;
};

}  // namespace cudump
