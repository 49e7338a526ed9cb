#include "codegen/annotation_files.h"

#include <toml++/toml.h>

#include <algorithm>

namespace cudump::codegen {
namespace {

namespace fs = std::filesystem;

Place place_of(const toml::source_region& source) { return {source.path ? *source.path : "", source.begin.line}; }

const toml::table& as_table(const toml::node& node) {
  if (!node.is_table()) throw AnnotationError(place_of(node.source()), "a table is expected here");
  return *node.as_table();
}

std::vector<std::string> texts_of(const toml::node& node) {
  if (const auto* text = node.as_string()) return {text->get()};
  if (const auto* number = node.as_integer()) return {std::to_string(number->get())};
  if (const auto* flag = node.as_boolean()) return {flag->get() ? "true" : "false"};
  if (!node.is_array())
    throw AnnotationError(place_of(node.source()), "a string is expected here; quote a key that has dots");
  std::vector<std::string> texts;
  for (const toml::node& item : *node.as_array())
    for (std::string& text : texts_of(item)) texts.push_back(std::move(text));
  return texts;
}

Table read_table(const std::string& section, const std::string& names, const toml::node& node) {
  Table table{section, split(names, ' '), {}, place_of(node.source())};
  for (const auto& [key, value] : as_table(node))
    table.entries.push_back({std::string(key.str()), texts_of(value), place_of(value.source())});
  return table;
}

void read_api(Api& api, const Table& table) {
  const std::map<std::string, std::vector<std::string>*> lists{{"headers", &api.headers},
                                                               {"optional_headers", &api.optional_headers},
                                                               {"defines", &api.defines},
                                                               {"symbols", &api.symbols},
                                                               {"libraries", &api.libraries}};
  for (const Entry& entry : table.entries) {
    const std::string text = entry.texts.empty() ? "" : entry.texts[0];
    if (lists.contains(entry.key))
      *lists.at(entry.key) = entry.texts;
    else if (entry.key == "version_macro")
      api.version_macro = text;
    else if (entry.key == "major_macro")
      api.major_macro = text;
    else if (entry.key == "written_for")
      api.written_for = std::stoull(text);
    else if (entry.key == "believed")
      api.believed = text == "true";
    else if (entry.key == "optional")
      api.optional = text == "true";
    else
      throw AnnotationError(entry.place, "[api] has no key " + entry.key);
  }
}

void read_file(ApiFiles& files, const fs::path& path) {
  toml::table document;
  try {
    document = toml::parse_file(path.native());
  } catch (const toml::parse_error& error) {
    throw AnnotationError(place_of(error.source()), std::string(error.description()));
  }
  for (const auto& [key, node] : document) {
    const std::string section(key.str());
    if (section == "api") {
      read_api(files.api, read_table(section, "", node));
    } else if (section == "typedef") {
      files.tables.push_back(read_table(section, "", node));
    } else if (section == "function" || section == "struct" || section == "enum" || section == "select") {
      for (const auto& [names, table] : as_table(node))
        files.tables.push_back(read_table(section, std::string(names.str()), table));
    } else {
      throw AnnotationError(place_of(node.source()), "there is no section " + section);
    }
  }
}

}  // namespace

std::vector<ApiFiles> read_annotation_files(const fs::path& root) {
  std::vector<ApiFiles> all;
  for (const fs::path& folder : std::set<fs::path>(fs::directory_iterator(root), {})) {
    if (!fs::exists(folder / "api.toml")) continue;
    ApiFiles& files = all.emplace_back();
    files.api.name = folder.filename();
    for (const fs::path& path : std::set<fs::path>(fs::recursive_directory_iterator(folder), {}))
      if (path.extension() == ".toml") read_file(files, path);
  }
  std::stable_partition(all.begin(), all.end(), [](const ApiFiles& files) { return !files.api.optional; });
  return all;
}

}  // namespace cudump::codegen
