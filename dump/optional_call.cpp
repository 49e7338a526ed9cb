#include "dump/optional_api.h"

namespace cudump {

constinit thread_local void* target_of_copy = nullptr;

void enter_optional(FunctionId id, void* args) {
  const Wrapper& wrapper = *wrappers()[id];
  void* const target = target_of_copy ? std::exchange(target_of_copy, nullptr) : routes[id].target;
  if (routes[id].bypassed())
    wrapper.forward(args, target);
  else
    intercept(wrapper, args, target);
}

void outlined::scalar(ValueWriter& out, Kind kind, uint64_t bits) { out.scalar(kind, bits); }
void outlined::typed(ValueWriter& out, Kind kind, TypeId type, uint64_t bits) { out.typed(kind, type, bits); }
void outlined::signed_int(ValueWriter& out, int64_t value) { out.signed_int(value); }
void outlined::unsigned_int(ValueWriter& out, uint64_t value) { out.unsigned_int(value); }
void outlined::unread(ValueWriter& out, const volatile void* pointer) { out.unread(pointer); }
void outlined::index(ValueWriter& out, uint8_t index) { out.index(index); }

}  // namespace cudump
