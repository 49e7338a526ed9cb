#pragma once

#include "codegen/model.h"

namespace cudump::codegen {

// File name to content.
using Files = std::map<std::string, std::string>;

std::string emit_headers(const Model& model);
void emit_functions(const Model& model, Files& files);
void emit_display(const Model& model, Files& files);
void emit_arguments(const Model& model, Files& files);
void emit_wrappers(const Model& model, Files& files);
void emit_inspections(const Model& model, Files& files);
void emit_export_tables(const Model& model, Files& files);
void emit_schema(const Model& model, Files& files);
void emit_shapes(const Model& model, Files& files);
void emit_sim(const Model& model, Files& files);
void emit_test_calls(const Model& model, Files& files);
void emit_report(const Model& model, Files& files);

void emit_optional_api(const Model& model, Files& files);
void emit_optional_table(const Model& core, const std::deque<Model>& optional, Files& files);
// `left_out` has the names of the other optional APIs, with spaces between.
void emit_full_schema(const Model& core, const std::deque<Model>& optional, const std::string& left_out, Files& files);

// The pieces of a wrapper, which the core and the optional APIs put together in their own ways. They speak of the
// function's `Frame`, an instance of it named `args`, and a ValueWriter named `out`.
// formatter_code defines `formatters` and `code`, for a CallFormatter.
std::string formatter_code(const Model& model, const Function& function);
std::string success_code(const Function& function);
std::string hook_code(const Model& model, const Function& function, const std::string& when);
std::string frame_members(const Function& function);
// The initialiser of a TracedApi.
std::string api_entry(const Model& model, const Api& api);

// The arguments, each put through a format in which {0} is its name, {1} its declaration, {2} its index and {3} its
// type, joined with commas.
std::string join_arguments(const Function& function, const std::string& format);
// A file of generated C++ in namespace cudump.
std::string source_file(const std::vector<std::string>& includes, const std::string& body);

}  // namespace cudump::codegen
