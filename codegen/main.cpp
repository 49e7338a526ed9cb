// codegen ANNOTATIONS OUTPUT [--core-only] COMPILER_FLAGS...
#include <algorithm>
#include <fstream>
#include <sstream>

#include "codegen/emit/emit.h"
#include "codegen/fill_model.h"

namespace cudump::codegen {
namespace {

namespace fs = std::filesystem;

// The first of an API's headers that the compiler does not find.
std::string missing_header(const Api& api, const std::vector<std::string>& flags) {
  std::string source;
  for (size_t index = 0; index < api.headers.size(); ++index)
    source += fmt::format("#if __has_include(<{}>)\n#define FOUND_{} 1\n#endif\n", api.headers[index], index);
  Model probe;
  parse_headers(probe, source, flags);
  for (size_t index = 0; index < api.headers.size(); ++index)
    if (!probe.macros.contains(fmt::format("FOUND_{}", index))) return api.headers[index];
  return {};
}

// An unchanged file keeps its time, so that it is not compiled again.
void write_if_changed(const fs::path& path, const std::string& text) {
  std::ostringstream old;
  old << std::ifstream(path).rdbuf();
  if (fs::exists(path) && old.str() == text) return;
  fs::create_directories(path.parent_path());
  if (!(std::ofstream(path) << text << std::flush)) throw std::runtime_error("cannot write " + path.string());
}

// Each is read on its own, so that nothing in it changes the code of the core.
void generate_optional(Model& core, const std::vector<ApiFiles>& apis, bool wanted,
                       const std::vector<std::string>& flags, Files& files) {
  std::deque<Model> models;
  std::string left_out;
  for (const auto& [api, tables] : apis) {
    const std::string missing = wanted ? missing_header(api, flags) : "";
    if (!missing.empty()) fmt::print("codegen: the {} API is left out: {} was not found\n", api.name, missing);
    if (!wanted || !missing.empty()) {
      left_out += api.name + " ";
      files[fmt::format("optional/{}.cpp", api.name)] = source_file({}, "");
      continue;
    }
    const Model& previous = models.empty() ? core : models.back();
    Model& model = models.emplace_back();
    model.core = &core;
    model.first_type = previous.first_type + previous.types.size();
    model.first_function = previous.first_function + previous.functions.size();
    model.apis.push_back(api);
    parse_headers(model, emit_headers(core) + emit_headers(model), flags);
    annotate(model, model.apis.front(), tables);
    emit_optional_api(model, files);
    emit_report(model, files);
  }
  emit_optional_table(core, models, files);
  emit_full_schema(core, models, left_out, files);
}

void generate(const fs::path& annotations, const fs::path& output, std::vector<std::string> flags) {
  const bool core_only = std::erase(flags, "--core-only") != 0;
  Model model;
  std::vector<std::vector<Table>> tables;
  std::vector<ApiFiles> optional;
  for (ApiFiles& files : read_annotation_files(annotations)) {
    if (files.api.optional) {
      optional.push_back(std::move(files));
      continue;
    }
    model.apis.push_back(std::move(files.api));
    tables.push_back(std::move(files.tables));
  }
  if (model.apis.empty()) throw std::runtime_error(annotations.string() + " has no folder with an api.toml");
  parse_headers(model, emit_headers(model), flags);
  for (size_t index = 0; index < tables.size(); ++index) annotate(model, model.apis[index], tables[index]);

  Files files;
  emit_functions(model, files);
  emit_display(model, files);
  emit_arguments(model, files);
  emit_wrappers(model, files);
  emit_inspections(model, files);
  emit_export_tables(model, files);
  emit_schema(model, files);
  emit_shapes(model, files);
  emit_sim(model, files);
  emit_test_calls(model, files);
  emit_report(model, files);
  generate_optional(model, optional, !core_only, flags, files);
  for (const auto& [name, text] : files) write_if_changed(output / name, text);
}

}  // namespace
}  // namespace cudump::codegen

int main(int argc, char** argv) {
  try {
    if (argc < 3) throw std::runtime_error("usage: codegen ANNOTATIONS OUTPUT [--core-only] COMPILER_FLAGS...");
    cudump::codegen::generate(argv[1], argv[2], {argv + 3, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "codegen: %s\n", error.what());
    return 1;
  }
}
