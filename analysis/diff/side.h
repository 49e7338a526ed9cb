// One run, boiled down to 16 bytes for each call or chain of queries, and some 50 more for each that is not a repeat.
#pragma once

#include <atomic>
#include <deque>
#include <functional>

#include "analysis/diff/subjects.h"
#include "analysis/diff/tensors/scanned_data.h"
#include "analysis/diff/tensors/tensor_calls.h"

namespace cudump::diff {

using ItemIndex = uint32_t;
constexpr ItemIndex no_item = UINT32_MAX;

// Values of Form::result that no error has.
constexpr uint32_t chain_result = 0xffe, unfinished_result = 0xfff;

// What is compared of a call. Programs repeat themselves, and equal calls mostly share one.
struct Form {
  uint64_t shape;    // a hash of all that counts, but for opaque bytes and what the references say
  uint32_t numbers;  // which of the process's sets of short numbers its opaque bytes hold
  uint32_t references_end;
  uint32_t subject : 20;
  uint32_t result : 12;

  bool is_chain() const { return result == chain_result; }
} __attribute__((packed, aligned(4)));

struct Item {
  uint32_t form;
  uint32_t seq;
  uint32_t opaque = 0;  // a hash of its opaque bytes, which seldom repeat
};

// Allocators align their blocks to this at least. A smaller step is one within a block.
constexpr uint64_t block_alignment = 64;
constexpr uint64_t block_offset_mask = (block_alignment << 31) - block_alignment;

struct Reference {
  ObjectId object : 31;
  uint32_t opaque : 1;
  uint32_t block : 31;   // the offset in units of block_alignment
  uint32_t is_made : 1;  // by this call

  bool operator==(const Reference&) const = default;
};

struct SideObject {
  uint64_t noun = 0;            // a hash
  ItemIndex creator = no_item;  // none if it just turned up
  ObjectTracker::Extent memory = {};
};

// Of a copy or a launch, under `run --checksums`.
struct Checksum : DataSums {
  ItemIndex item;
  uint64_t ordinal;
  const Kernel* kernel;
};

struct SideProcess {
  const Process* process = nullptr;
  bool has_checksums = false;
  std::vector<Item> items;
  std::vector<Form> forms;
  std::vector<Reference> references;
  std::vector<std::vector<ShortNumber>> numbers{{}};
  std::unordered_map<uint32_t, std::vector<uint32_t>> chains;  // the forms in each, by its own
  std::vector<Checksum> checksums;                             // in the order of their items
  TensorCalls tensor_calls;
  uint64_t tensors = 0;
  std::vector<std::vector<ItemIndex>> threads;
  std::vector<SideObject> objects{SideObject{}};
  ObjectTracker names;  // as at the end of the run

  const Form& form_of(ItemIndex item) const { return forms[items[item].form]; }
  uint32_t calls_in(ItemIndex item) const {
    return form_of(item).is_chain() ? static_cast<uint32_t>(chains.at(items[item].form).size()) : 1;
  }
  std::span<const Reference> references_in(uint32_t form) const {
    const Reference* first = references.data();
    return {first + (form == 0 ? 0 : forms[form - 1].references_end), first + forms[form].references_end};
  }
  template <class Visit>
  void for_each_reference(ItemIndex item, Visit&& visit) const {
    for (const Reference reference : references_in(items[item].form)) visit(reference);
  }
};

struct Landmark {
  uint32_t seq : 31;
  uint32_t compared : 1;
};

struct Side {
  std::deque<SideProcess> processes;
  uint64_t calls = 0, compared = 0;

  std::vector<Landmark> landmarks;
};

// Runs `work(0)` and `work(1)`.
void on_both_sides(const std::function<void(int side)>& work, bool at_once = true);

// A pool of events calls for other rules. Whichever side finds one says so, and both give up.
Result<Side> load_side(Run& run, const Rules& rules, Subjects& subjects, std::atomic<bool>& found_event_pool);

}  // namespace cudump::diff
