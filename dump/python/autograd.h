// PyTorch runs a backward pass on threads of its own, while the thread that asked for it waits.
#pragma once

#include <cstdint>
#include <string_view>

namespace cudump::python::autograd {

bool is_own_thread();
// A frame of this function waits for a backward pass, or is about to.
bool starts_pass(std::string_view file, std::string_view function);

// A thread was last seen inside such a function with the stack `before`, and now with `now`. 0 is not inside one.
void note_caller(uint32_t before, uint32_t now);
// The stack of the one thread that waits, or 0.
uint32_t caller();
// In the child of a fork.
void forget_callers();

}  // namespace cudump::python::autograd
