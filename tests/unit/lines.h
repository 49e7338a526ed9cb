// States a call, and gives the line that it is logged as. No driver is involved.
#pragma once

#include <doctest/doctest.h>

#include <functional>
#include <ostream>

#include "api/functions.h"
#include "trace/calls/call.h"

namespace cudump::test {

Process& process();

struct Rendered {
  std::string text, json;
};
// `driver` runs between the two records, and says whether the call succeeded. Without one the call is unfinished.
Rendered render(Fn function, void* args, const std::function<bool()>& driver,
                const std::function<void(const Call&)>& inspect = {});

template <Fn fn>
std::string line(Args<fn> args, CUresult result = CUDA_SUCCESS, const std::function<void()>& driver = [] {}) {
  return render(fn, &args, [&] { return driver(), (args.returned = result) == CUDA_SUCCESS; }).text;
}

template <class Handle = void*>
Handle at(uintptr_t address) {
  return reinterpret_cast<Handle>(address);
}

// The start of a page that cannot be read. The page before it can.
char* unmapped_page();

}  // namespace cudump::test
