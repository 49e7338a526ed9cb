#pragma once

#include "dump/record/wrapper.h"
#include "processor.h"

namespace cudump {

// A call that came through a thunk: its registers, with no types. It is the arguments of a wrapper whose id is
// first_raw_function or more.
class RawCall {
 public:
  RawCall(processor::Registers& registers, void* target) : registers_(registers), target_(target) {}

  // An integer or pointer argument that travels in a register.
  uint64_t word(size_t index) const { return index < registers_.words.size() ? registers_.words[index] : 0; }
  uint64_t result() const { return registers_.result; }
  uintptr_t return_address() const { return registers_.return_address(); }
  // Makes the real call, with all argument registers and CUDUMP_STACK_WORDS words of stack.
  void forward();

 private:
  processor::Registers& registers_;
  void* target_;
};

template <class T>
T from_word(uint64_t word) {
  static_assert(std::is_scalar_v<T> && !std::is_floating_point_v<T>, "a slot takes integers and pointers");
  return load<T>(&word);
}

}  // namespace cudump
