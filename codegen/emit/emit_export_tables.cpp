// api/export_tables.cpp: the tables and slots that export_tables.h declares.
#include "codegen/emit/emit.h"

namespace cudump::codegen {

void emit_export_tables(const Model& model, Files& files) {
  std::string tables, slots;
  std::set<std::pair<std::string, int>> seen;
  for (const std::string& table : model.export_tables) tables += fmt::format("  &{},\n", table);
  for (size_t id = 0; id < model.functions.size(); ++id) {
    const Function& function = model.functions[id];
    if (function.slot < 0) continue;
    if (!seen.emplace(function.table, function.slot).second)
      throw std::runtime_error(fmt::format("slot {} of {} is declared twice", function.slot, function.table));
    slots += fmt::format("  {{&{}, {}, {}}},\n", function.table, function.slot, id);
  }
  files["api/export_tables.cpp"] = source_file(
      {"dark_api/known_tables.h"},
      fmt::format("constexpr const ExportTable* tables[] = {{\n{}}};\nconstexpr KnownSlot slots[] = {{\n{}}};\n"
                  "std::span<const ExportTable* const> known_tables() {{ return tables; }}\n"
                  "std::span<const KnownSlot> known_slots() {{ return slots; }}\n",
                  tables, slots));
}

}  // namespace cudump::codegen
