#include "dark_api/wrap_table.h"

#include "base/text.h"
#include "dark_api/known_tables.h"
#include "dark_api/memory_map.h"
#include "formatters/render/value_text.h"

namespace cudump {
namespace {

constexpr size_t most_slots = 1024;

const ExportTable* find_table(std::string_view id) {
  std::string hex;
  hex += hex_digits(id);
  for (const ExportTable* table : known_tables())
    if (hex == table->id) return table;
  return nullptr;
}

std::optional<FunctionId> find_slot(const ExportTable* table, size_t index) {
  for (const KnownSlot& slot : known_slots())
    if (slot.table == table && slot.index == index) return slot.function;
  return std::nullopt;
}

// The first word is the table's size in bytes. Or it is a function, and the table ends where the functions do.
size_t count_slots(const uintptr_t* words, const MemoryMap& memory) {
  if (!memory.is_readable(words)) return 0;
  if (!memory.is_code(words[0]))
    return words[0] % sizeof *words == 0 && words[0] / sizeof *words <= most_slots ? words[0] / sizeof *words : 0;
  size_t count = 0;
  while (count < most_slots && memory.is_readable(words + count) && memory.is_code(words[count])) ++count;
  return count;
}

}  // namespace

bool is_never_wrapped(std::string_view id) {
  const ExportTable* known = find_table(id);
  return known && known->reason;
}

Result<> wrap_table(const void* table, std::string_view id, const std::function<void*(const Slot&)>& wrap) {
  const ExportTable* known = find_table(id);
  const std::string name = known ? fmt::format("{{{}}}", known->name) : uuid_text(id);
  const auto untraced = [&](std::string_view cause) {
    return fail("calls through export table {} are not traced: {}", name, cause);
  };
  if (known && known->reason) return untraced(known->reason);
  const auto memory = MemoryMap::read();
  if (!memory) return untraced(memory.error());
  auto* const words = static_cast<uintptr_t*>(const_cast<void*>(table));
  const size_t count = count_slots(words, *memory);
  if (count == 0) return untraced("its size is unknown");

  std::vector<MemoryMap::Change> changes;
  for (size_t index = 0; index < count && memory->is_readable(words + index); ++index) {
    if (!memory->is_code(words[index])) continue;
    void* const wrapper =
        wrap({fmt::format("{}::{}", name, index), find_slot(known, index), reinterpret_cast<void*>(words[index])});
    changes.push_back({words + index, reinterpret_cast<uintptr_t>(wrapper)});
  }
  if (auto applied = memory->apply(changes); !applied) return untraced(applied.error());
  return {};
}

}  // namespace cudump
