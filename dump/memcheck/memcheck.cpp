#include "dump/memcheck/memcheck.h"

#include <unwind.h>
#include <valgrind/memcheck.h>

#include <set>

#include "dump/attach/apis.h"
#include "dump/memcheck/faults.h"
#include "dump/memcheck/inspector.h"
#include "dump/record/live_effects.h"
#include "dump/record/slow_path.h"

namespace cudump::memcheck {
namespace {

enum class Novelty : uint8_t { first, taken_for_repeat, repeat };

// Memcheck shows an error once for each place, which it tells by four frames. Behind a runtime library those are the
// same for many places.
[[gnu::noinline]] Novelty novelty_of(std::string line, bool unaddressable) {
  std::erase_if(line, [](char c) { return c >= '0' && c <= '9'; });
  using Frames = std::vector<uintptr_t>;
  constexpr size_t wanted = 16, told_by_memcheck = 4 + 1;  // with this one
  Frames frames;
  frames.reserve(wanted);
  _Unwind_Backtrace(
      [](_Unwind_Context* context, void* list) {
        auto& found = *static_cast<Frames*>(list);
        found.push_back(_Unwind_GetIP(context));
        return found.size() < wanted ? _URC_NO_REASON : _URC_END_OF_STACK;
      },
      &frames);
  const std::lock_guard lock(state_lock());
  static auto& printed = *new std::set<std::pair<Frames, std::string>>;
  static auto& reported = *new std::set<std::pair<Frames, bool>>;
  if (!printed.emplace(frames, std::move(line)).second) return Novelty::repeat;
  frames.resize(told_by_memcheck);
  return reported.emplace(std::move(frames), unaddressable).second ? Novelty::first : Novelty::taken_for_repeat;
}

// Inlined, so that the program's own frame is among those four.
[[gnu::always_inline]] inline void report(const char* function, const Fault& fault) {
  const std::string line =
      fmt::format("cudump: {}: {} is not {}\n", function, fault.place, fault.unaddressable ? "addressable" : "defined");
  const Novelty novelty = novelty_of(line, fault.unaddressable);
  if (novelty == Novelty::first) VALGRIND_PRINTF("%s", line.c_str());
  if (novelty == Novelty::taken_for_repeat) VALGRIND_PRINTF_BACKTRACE("%s", line.c_str());
  const uint64_t value = fault.value;
  const void* const address = fault.address ? fault.address : &value;
  const size_t size = fault.size;
  if (fault.unaddressable) {
    VALGRIND_ENABLE_ERROR_REPORTING;
    VALGRIND_CHECK_MEM_IS_ADDRESSABLE(address, size);
  } else {
    VALGRIND_ENABLE_ERROR_REPORTING;
    VALGRIND_CHECK_MEM_IS_DEFINED(address, size);
  }
  VALGRIND_DISABLE_ERROR_REPORTING;
}

}  // namespace

bool is_running() noexcept {
  const char byte = 0;
  char bits = 0;
  return RUNNING_ON_VALGRIND && VALGRIND_GET_VBITS(&byte, &bits, 1) == 1;
}

void check_call(const Wrapper& wrapper, void* args) noexcept {
  if (wrapper.id >= core_wrappers().size()) return;
  // Not `guarded`: that would silence the reports, and add frames to them.
  const Undisturbed program;
  try {
    const Process& process = described_process();
    Faults faults;
    Inspector inspector(process, wrapper.id, Inspector::Phase::before, faults);
    inspections[wrapper.id](inspector, args);
    // With an undefined size or address, what is said of the buffers would only mislead.
    if (faults.all().empty()) check_copies(process, wrapper, args, faults);
    for (const Fault& fault : faults.all()) report(wrapper.name, fault);
  } catch (const std::exception& error) {
    report_exception(error.what());
  }
}

void mark_written(const Wrapper& wrapper, void* args, bool succeeded) noexcept {
  if (wrapper.id >= core_wrappers().size()) return;
  guarded([&] {
    const Process& process = described_process();
    Faults none;
    Inspector inspector(process, wrapper.id, succeeded ? Inspector::Phase::succeeded : Inspector::Phase::failed, none);
    inspections[wrapper.id](inspector, args);
    mark_copies(process, wrapper, args, succeeded);
  });
}

}  // namespace cudump::memcheck
