// One run, boiled down to some 30 bytes a call.
#pragma once

#include <deque>
#include <mutex>

#include "analysis/diff/leaves.h"

namespace cudump::diff {

// Numbers the functions and kernels of both runs alike.
class Subjects {
 public:
  struct Subject {
    uint16_t function;
    Traits traits;
    std::string name, kernel;
  };

  // From any thread.
  uint32_t add(const Flattener& call);
  // Once both runs are loaded.
  const Subject& operator[](uint32_t id) const { return subjects_[id]; }

 private:
  std::mutex lock_;
  std::vector<Subject> subjects_;
  std::unordered_map<uint64_t, uint32_t> by_hash_;
  std::unordered_map<uint64_t, uint16_t> functions_;
};

using ItemIndex = uint32_t;
constexpr ItemIndex no_item = UINT32_MAX;

struct Item {
  uint64_t shape;   // a hash of all that counts, with objects known only by their offsets
  uint32_t opaque;  // the same for opaque bytes
  uint32_t seq;
  uint32_t references_end;
  uint32_t subject : 20;
  uint32_t result : 12;
};

struct Reference {
  ObjectId object : 31;
  uint32_t opaque : 1;
};

struct SideObject {
  uint64_t noun = 0;            // a hash
  ItemIndex creator = no_item;  // none if it just turned up
};

struct SideProcess {
  const Process* process = nullptr;
  // Deques grow without a second copy.
  std::deque<Item> items;
  std::deque<Reference> references;
  std::vector<std::deque<ItemIndex>> threads;
  std::vector<SideObject> objects{SideObject{}};
  ObjectTracker names;  // as at the end of the run

  template <class Visit>
  void for_each_reference(ItemIndex item, Visit&& visit) const {
    for (uint32_t at = item == 0 ? 0 : items[item - 1].references_end, end = items[item].references_end; at < end; ++at)
      visit(references[at]);
  }
};

struct Side {
  std::deque<SideProcess> processes;
  uint64_t calls = 0, compared = 0;
  bool has_event_pool = false;
  std::vector<uint32_t> landmarks;  // seq
};

// Reads every call, and tells the progress. Stops early if `visit` returns false.
void read_calls(RecordedRun& run, const Options& options, std::string_view stage,
                const std::function<bool(Call&)>& visit);
Result<Side> load_side(RecordedRun& run, const Rules& rules, Subjects& subjects);

}  // namespace cudump::diff
