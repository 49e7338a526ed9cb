#include "dump/own_calls.h"

#include "dump/attach.h"
#include "dump/recording.h"
#include "dump/slow_path.h"

namespace cudump {

OwnCalls::~OwnCalls() {
  for (const Function& function : functions_)
    if (function.address) with_lock([&] { Recording::get().count_own_calls(function.name, function.calls); });
}

void* OwnCalls::count_call(std::string_view name) {
  auto known = std::ranges::find(functions_, name, &Function::name);
  if (known == functions_.end()) {
    known = functions_.insert(known, {name, nullptr, 0});
    with_lock([&] { known->address = real_function(name); });
  }
  ++known->calls;
  return known->address;
}

}  // namespace cudump
