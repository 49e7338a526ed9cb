// The handles and memory of a replay, by those of the recording.
#pragma once

#include <deque>

#include "replay/calls/arguments.h"
#include "replay/calls/deeds.h"
#include "replay/memory/pageable.h"
#include "replay/memory/pages.h"
#include "replay/whole/survey.h"

namespace cudump::replay {

class World final : public Referents {
 public:
  // What the arguments of the call in hand have named.
  struct Named {
    bool has_unknown_handle = false, has_address = false;
    std::vector<uint64_t> pointers;          // recorded ones, into live allocations
    std::map<uint64_t, uint64_t> given_out;  // addresses
  };

  // With `relocates`, the driver chooses the addresses, as for any program.
  World(const Process& process, const Survey& survey, bool relocates);
  Result<> prepare() { return pageable_.add(survey_.pageable_memory); }

  uint64_t handle(const Value& recorded) override;
  uint64_t address(uint64_t recorded) override;
  void change_parameter(std::string& bytes) override;
  const char* image(const Value& recorded) override;
  void learn(const Value& recorded, uint64_t actual) override;

  CUstream stream(uint64_t recorded) const;
  // Such a one is loaded by its first launch.
  bool is_library_kernel(const Value& recorded) const;
  const Allocations& allocations() const { return live_; }
  bool has_moved_memory() const { return has_moved_; }
  // The host's view of it.
  char* memory_at(uint64_t recorded) const;

  // Stands in for a call that allocates or frees device memory, so that the addresses are the recorded ones. Nothing if
  // the call is to be made as it is.
  std::optional<CUresult> imitate(const Driver& driver, const Deeds& deeds);
  // After a call that has been made, and has succeeded.
  void apply(const Deeds& deeds, bool is_captured);

  Named named;

 private:
  struct Handle {
    uint64_t actual;
    TypeId type;  // as it was first given out
  };

  CUresult allocate(Allocation allocation);
  CUresult free(const Driver& driver, const Deeds& deeds);
  void add(const Allocation& allocation);

  const Process& process_;
  const Survey& survey_;
  bool imitates_;
  std::optional<Pages> pages_;
  PageableMemory pageable_;
  Allocations live_;
  std::map<HandleKey, Handle> handles_;
  std::deque<Descriptor> image_files_;
  std::map<std::string_view, std::string> image_paths_;  // by hash
  bool has_moved_ = false;
};

}  // namespace cudump::replay
