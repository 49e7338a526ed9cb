#include "dump/python/autograd.h"

#include <sys/prctl.h>

#include <array>
#include <atomic>

namespace cudump::python::autograd {
namespace {

// The count of waiting threads in the high half, and the sum of their stacks in the low half.
constinit std::atomic<uint64_t> callers = 0;

uint64_t share_of(uint32_t stack) { return stack == 0 ? 0 : uint64_t{1} << 32 | stack; }

}  // namespace

bool is_own_thread() {
  std::array<char, 16> name{};
  return prctl(PR_GET_NAME, name.data()) == 0 && std::string_view(name.data()).starts_with("pt_autograd_");
}

bool starts_pass(std::string_view file, std::string_view function) {
  return file.ends_with("/torch/autograd/__init__.py") && (function == "backward" || function == "grad");
}

void note_caller(uint32_t before, uint32_t now) { callers += share_of(now) - share_of(before); }

uint32_t caller() {
  const uint64_t all = callers.load(std::memory_order_relaxed);
  return all >> 32 == 1 ? static_cast<uint32_t>(all) : 0;
}

void forget_callers() { callers = 0; }

}  // namespace cudump::python::autograd
