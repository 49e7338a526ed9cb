// sim/entry_points.cpp: a default for every driver function, and the versions that cuGetProcAddress answers to.
#include "codegen/emit/emit.h"

namespace cudump::codegen {
namespace {

using Functions = std::map<std::string, const Function*>;

std::string default_body(const Function& function, const Functions& functions) {
  if (function.per_thread_stream()) {
    const auto plain = functions.find(function.symbol.substr(0, function.symbol.size() - 5));
    if (plain != functions.end() && plain->second->signature == function.signature)
      return fmt::format("{}({})", plain->first, join_arguments(function, "{0}"));
  }
  return "CUDA_ERROR_NOT_SUPPORTED";
}

// cudaTypedefs.h has a PFN_name_vVERSION for each version: the oldest is the bare symbol, and the k-th is name_vk.
std::string entry_points(const Model& model, const Functions& functions) {
  struct Versions {
    std::set<int> plain;
    std::map<int, std::string> per_thread;
  };
  std::map<std::string, Versions> families;
  for (const auto& [name, type] : model.typedefs) {
    if (!name.starts_with("PFN_") || family_of(name) == name) continue;
    const std::string family = family_of(name);
    const int version = static_cast<int>(std::strtol(name.c_str() + family.size() + 2, nullptr, 10));
    if (std::isdigit(static_cast<unsigned char>(name.back())))
      families[family.substr(4)].plain.insert(version);
    else
      families[family.substr(4)].per_thread[version] = name.substr(name.size() - 5);
  }
  std::string table;
  for (const auto& [family, versions] : families) {
    const auto add = [&, &name = family, &plain = versions.plain](int version, const std::string& suffix) {
      const auto rank = std::distance(plain.begin(), plain.upper_bound(version));
      const std::string symbol = rank > 1 ? fmt::format("{}_v{}{}", name, rank, suffix) : name + suffix;
      if (functions.contains(symbol))
        table += fmt::format("    {{\"{}\", {}, {}, reinterpret_cast<void*>(&{})}},\n", name, version, !suffix.empty(),
                             symbol);
    };
    for (const int version : versions.plain) add(version, "");
    for (const auto& [version, suffix] : versions.per_thread) add(version, suffix);
  }
  return table;
}

}  // namespace

void emit_sim(const Model& model, Files& files) {
  Functions functions;
  for (const Function& function : model.functions)
    if (function.api == &model.apis.front()) functions[function.symbol] = &function;
  std::string defaults;
  for (const auto& [symbol, function] : functions)
    defaults +=
        fmt::format("extern \"C\" __attribute__((weak, visibility(\"default\"))) CUresult {}({}) {{ return {}; }}\n",
                    symbol, join_arguments(*function, "[[maybe_unused]] {1}"), default_body(*function, functions));
  files["sim/entry_points.cpp"] = source_file({"api/headers.h", "sim/entry_points.h"},
                                              fmt::format("std::span<const sim::EntryPoint> sim::entry_points() {{\n  "
                                                          "static const EntryPoint table[] = {{\n{}  }};\n"
                                                          "  return table;\n}}\n",
                                                          entry_points(model, functions))) +
                                  defaults;
}

}  // namespace cudump::codegen
