#pragma once

#include <map>

#include "trace/calls/process.h"

namespace cudump::replay {

// A recorded handle. Those of two kinds may have the same small number.
struct HandleKey {
  std::string_view noun;
  uint64_t bits = 0;

  static HandleKey of(const Value& handle, const Process& process) {
    const Type* const type = process.schema->type(handle.type);
    return {!type ? std::string_view() : type->noun.empty() ? type->name : type->noun, handle.bits};
  }
  // The legacy stream and the thread's own are the same in every process.
  bool is_fixed() const { return noun == "stream" && bits <= 2; }
  auto operator<=>(const HandleKey&) const = default;
};

// What is known of the handle that a kernel's parameter is, if it is one. Such handles are numbers that count from 1.
template <class Known>
const Known* find_as_parameter(const std::map<HandleKey, Known>& handles, std::string_view parameter) {
  if (parameter.size() != sizeof(uint64_t)) return nullptr;
  for (const char* noun : {"texture", "surface", "condition"})
    if (const auto found = handles.find({noun, load<uint64_t>(parameter.data())}); found != handles.end())
      return &found->second;
  return nullptr;
}

}  // namespace cudump::replay
