// Calls that the tracer itself makes of the driver. They are counted in the trace, and not recorded.
#pragma once

#include <vector>

#include "api/headers.h"
#include "driver/driver.h"

namespace cudump {

template <class Handle>
Handle as_handle(const void* bits) {
  return static_cast<Handle>(const_cast<void*>(bits));
}

// Hold no state lock.
class OwnCalls final : public Driver {
 public:
  OwnCalls() = default;
  OwnCalls(const OwnCalls&) = delete;
  OwnCalls& operator=(const OwnCalls&) = delete;
  ~OwnCalls();

 private:
  struct Function {
    const char* name;
    void* address;
    uint64_t calls;
  };

  void* find(const char* name) const override;
  void* enter(const char* name) const override;
  void leave() const override;

  mutable std::vector<Function> functions_;
  mutable bool was_in_own_call_ = false;
};

}  // namespace cudump
