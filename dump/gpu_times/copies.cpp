#include "dark_api/memory_map.h"
#include "dump/attach/attach.h"
#include "dump/gpu_times/gpu_times.h"
#include "dump/gpu_times/library.h"
#include "dump/record/lanes.h"
#include "formatters/value_writer.h"

namespace cudump::gpu_times {
namespace {

// CUPTI serves one client. By these functions the program shows that it wants to be that one. Each takes at most six
// integers or pointers.
constexpr std::array claims{"cuptiSubscribe",
                            "cuptiSubscribe_v2",
                            "cuptiActivityRegisterCallbacks",
                            "cuptiActivityRegisterTimestampCallback",
                            "cuptiActivityEnable",
                            "cuptiActivityEnableContext",
                            "cuptiActivityEnableAndDump",
                            "cuptiActivityDisable",
                            "cuptiProfilerInitialize",
                            "cuptiFinalize"};
constexpr size_t most_copies = 4;

struct Copy {
  std::atomic<uintptr_t> start = 0, end = 0;
  std::array<uintptr_t, claims.size()> targets{};
};
constinit std::array<Copy, most_copies> copies;

using Word = uintptr_t;
using Claim = Word (*)(Word, Word, Word, Word, Word, Word);

template <size_t slot>
Word give_way(Word a, Word b, Word c, Word d, Word e, Word f) {
  constexpr size_t claim = slot % claims.size();
  const Copy& copy = copies[slot / claims.size()];
  if (!this_thread.in_own_call && !is_cupti_code(bits_of(__builtin_return_address(0))))
    yield_to_program(claims[claim], copy.start, copy.end);
  return reinterpret_cast<Claim>(copy.targets[claim])(a, b, c, d, e, f);
}

constexpr auto stand_ins = []<size_t... slots>(std::index_sequence<slots...>) {
  return std::array<Claim, sizeof...(slots)>{give_way<slots>...};
}(std::make_index_sequence<most_copies * claims.size()>());

// As for the driver: the symbols are rewritten, and so are the bindings that others have already.
Result<> watch_claims(const ElfObject& object, size_t index, const std::vector<ElfObject>& objects) {
  std::vector<MemoryMap::Change> changes;
  std::unordered_map<uintptr_t, uintptr_t> stand_in_for;
  for (size_t claim = 0; claim < claims.size(); ++claim) {
    Elf64_Sym* symbol = object.find_definition(claims[claim]);
    if (!symbol) continue;
    const uintptr_t target = object.base() + symbol->st_value;
    if (!object.contains(target)) return {};  // done before
    copies[index].targets[claim] = target;
    stand_in_for[target] = bits_of(stand_ins[index * claims.size() + claim]);
    changes.push_back({&symbol->st_value, stand_in_for[target] - object.base()});
  }
  for (const ElfObject& user : objects)
    for (const ElfObject::Binding& binding : user.bindings())
      if (const auto found = stand_in_for.find(*binding.word); found != stand_in_for.end())
        changes.push_back({binding.word, found->second});
  return MemoryMap::read().and_then([&](const MemoryMap& memory) { return memory.apply(changes); });
}

}  // namespace

bool is_cupti_code(uintptr_t address) noexcept {
  return std::ranges::any_of(copies, [&](const Copy& copy) { return address < copy.end && address >= copy.start; });
}

void note_libraries(const std::vector<ElfObject>& objects) {
  const auto is_at = [](const Copy& copy, const ElfObject& object) {
    return copy.start == object.start() && copy.end == object.end();
  };
  for (Copy& copy : copies)
    if (std::ranges::none_of(objects, [&](const ElfObject& object) { return is_at(copy, object); })) copy.end = 0;
  for (const ElfObject& object : objects) {
    if (object.soname().find("ibcupti") > 1) continue;  // ours has lost a letter
    auto* copy = std::ranges::find_if(copies, [&](const Copy& known) { return is_at(known, object); });
    if (copy == copies.end()) copy = std::ranges::find_if(copies, [](const Copy& known) { return known.end == 0; });
    Result<> watched = fail("more than {} copies are loaded", most_copies);
    if (copy != copies.end()) {
      copy->start = object.start();
      copy->end = object.end();
      watched = watch_claims(object, copy - copies.begin(), objects);
    }
    if (!watched)
      warn_when_recording(
          fmt::format("--gpu-times cannot give way to the program's use of {}: {}", object.path(), watched.error()));
  }
}

}  // namespace cudump::gpu_times
