#pragma once

#include <deque>

#include "analysis/model/objects.h"
#include "trace/format/encoder.h"

namespace cudump {

// Replaces a call's handles and device addresses with names such as stream#2 and mem#5+0x100.
class SymbolicValues {
 public:
  using Namer = std::function<std::string(ObjectId)>;
  // Empty for an address that is to go by its allocation.
  using AddressNamer = std::function<std::string(uint64_t)>;

  // The new values live until the next call of either.
  void apply(Call& call, ObjectTracker& objects);
  // Leaves handles that the tracker has not met as they are. Kernels go by their names alone.
  void apply_known(Call& call, const ObjectTracker& objects, const Namer& namer, const AddressNamer& first = nullptr) {
    rewrite(call, objects, namer, first, false);
  }

 private:
  void rewrite(Call& call, const ObjectTracker& objects, const Namer& namer, const AddressNamer& first,
               bool numbers_kernels);

  std::deque<std::string> arena_;
};

std::string with_offset(const std::string& name, uint64_t offset);

}  // namespace cudump
