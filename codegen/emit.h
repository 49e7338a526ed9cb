#pragma once

#include "codegen/model.h"

namespace cudump::codegen {

// File name to content.
using Files = std::map<std::string, std::string>;

std::string emit_headers(const Model& model);
void emit_functions(const Model& model, Files& files);
void emit_display(const Model& model, Files& files);
void emit_arguments(const Model& model, size_t parts, Files& files);
void emit_wrappers(const Model& model, size_t parts, Files& files);
void emit_inspections(const Model& model, Files& files);
void emit_export_tables(const Model& model, Files& files);
void emit_schema(const Model& model, Files& files);
void emit_sim(const Model& model, Files& files);
void emit_test_calls(const Model& model, Files& files);
void emit_report(const Model& model, Files& files);

// The arguments, each put through a format in which {0} is its name, {1} its declaration, {2} its index and {3} its
// type, joined with commas.
std::string join_arguments(const Function& function, const std::string& format);
// A file of generated C++ in namespace cudump.
std::string source_file(const std::vector<std::string>& includes, const std::string& body);

}  // namespace cudump::codegen
