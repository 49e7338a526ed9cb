#include "dump/record/own_calls.h"

#include "dump/attach/attach.h"
#include "dump/record/lanes.h"
#include "dump/record/recording.h"
#include "dump/record/slow_path.h"

namespace cudump {

OwnCalls::~OwnCalls() {
  for (const Function& function : functions_)
    if (function.address) with_lock([&] { Recording::get().count_own_calls(function.name, function.calls); });
}

void* OwnCalls::find(const char* name) const {
  void* address = nullptr;
  with_lock([&] { address = real_function(name); });
  return address;
}

void* OwnCalls::enter(const char* name) const {
  // Each call site has a string of its own, so its address will do. Their counts add up.
  auto known = std::ranges::find(functions_, name, &Function::name);
  if (known == functions_.end()) known = functions_.insert(known, {name, find(name), 0});
  ++known->calls;
  was_in_own_call_ = std::exchange(this_thread.in_own_call, true);
  return known->address;
}

void OwnCalls::leave() const { this_thread.in_own_call = was_in_own_call_; }

}  // namespace cudump
