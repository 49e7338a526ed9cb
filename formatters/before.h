// What is kept of an argument from before the call. These are members of the generated Args.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace cudump {

struct Nothing {};

template <class T>
struct Before {
  std::remove_const_t<T> value{};
  bool known = false;
};

}  // namespace cudump
