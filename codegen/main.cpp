// codegen ANNOTATIONS OUTPUT PARTS COMPILER_FLAGS...
#include <algorithm>
#include <fstream>
#include <sstream>

#include "codegen/annotate.h"
#include "codegen/emit.h"
#include "codegen/parse.h"

namespace cudump::codegen {
namespace {

namespace fs = std::filesystem;

// The first of an API's headers that is in none of the -isystem folders.
std::string missing_header(const Api& api, const std::vector<std::string>& flags) {
  for (const std::string& header : api.headers) {
    const auto has_header = [&](const std::string& flag) {
      return flag.starts_with("-isystem") && fs::exists(fs::path(flag.substr(8)) / header);
    };
    if (std::none_of(flags.begin(), flags.end(), has_header)) return header;
  }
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

void generate(const fs::path& annotations, const fs::path& output, size_t parts,
              const std::vector<std::string>& flags) {
  Model model;
  std::vector<std::vector<Table>> tables;
  for (ApiFiles& files : read_annotation_files(annotations)) {
    if (const std::string header = missing_header(files.api, flags); files.api.optional && !header.empty()) {
      fmt::print("codegen: the {} API is left out: {} was not found\n", files.api.name, header);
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
  emit_arguments(model, parts, files);
  emit_wrappers(model, parts, files);
  emit_inspections(model, files);
  emit_export_tables(model, files);
  emit_schema(model, files);
  emit_sim(model, files);
  emit_test_calls(model, files);
  emit_report(model, files);
  for (const auto& [name, text] : files) write_if_changed(output / name, text);
}

}  // namespace
}  // namespace cudump::codegen

int main(int argc, char** argv) {
  try {
    if (argc < 4) throw std::runtime_error("usage: codegen ANNOTATIONS OUTPUT PARTS COMPILER_FLAGS...");
    cudump::codegen::generate(argv[1], argv[2], std::max(1UL, std::stoul(argv[3])), {argv + 4, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "codegen: %s\n", error.what());
    return 1;
  }
}
