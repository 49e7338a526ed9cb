// The annotation files as they are written, before they meet the headers.
#pragma once

#include <filesystem>

#include "codegen/model.h"

namespace cudump::codegen {

struct Entry {
  std::string key;
  std::vector<std::string> texts;  // one, unless the value is a list
  Place place;
};

// [function."cuA cuB"] is the table of section "function" with the names cuA and cuB.
struct Table {
  std::string section;
  std::vector<std::string> names;
  std::vector<Entry> entries;
  Place place;
};

struct ApiFiles {
  Api api;
  std::vector<Table> tables;
};

// One folder for each API, with its api.toml. An API comes after those that are not optional.
std::vector<ApiFiles> read_annotation_files(const std::filesystem::path& root);

}  // namespace cudump::codegen
