#include "replay/reduce/source.h"

#include "formatters/render/short_text.h"
#include "modules/format.h"
#include "replay/reduce/call_source.h"
#include "replay/reduce/source_helpers.h"
#include "replay/whole/survey.h"
#include "trace/data/capture.h"
#include "trace/format/blobs.h"

namespace cudump::replay {
namespace {

class ProgramWriter {
 public:
  ProgramWriter(const Script& script, std::filesystem::path folder)
      : script_(script), folder_(std::move(folder)), names_(*script.process) {}

  Result<> write(std::string_view description) {
    text_ =
        fmt::format("// Made by cudump reduce. In the whole run, {}.\n{}", comment_text(description), source_helpers);
    for (const Span& span : survey_.pageable_memory.spans())
      text_ += fmt::format("  const CUdeviceptr {} = host_memory({});\n", names_.add_pageable(span), span.size());
    const std::unique_ptr<CallSource> calls = script_.read();
    while (const Call* call = calls->next()) CUDUMP_TRY(add(*call));
    files_["main.cpp"] = text_.append(source_ending);
    for (const auto& [name, bytes] : files_) {
      std::error_code ignored;  // The file's error says more.
      std::filesystem::create_directories((folder_ / name).parent_path(), ignored);
      CUDUMP_TRY(write_file(folder_ / name, bytes));
    }
    return {};
  }

 private:
  std::string file_for(std::string_view hash, std::string_view bytes, std::string_view start, std::string_view ending) {
    const auto [known, is_new] = file_names_.try_emplace(std::string(hash));
    if (!is_new) return known->second;
    known->second = fmt::format("{}.{}", names_.fresh(start), ending);
    files_[known->second] = bytes;
    return known->second;
  }

  std::string image_file(const Value& image) {
    const std::string_view hash = image.at(2).body, bytes = survey_.images.at(std::string(hash)).bytes;
    const modules::Format format = modules::format_of(bytes);
    const char* const ending = format == modules::Format::ptx   ? "ptx"
                               : format == modules::Format::elf ? "cubin"
                                                                : "fatbin";
    return file_for(hash, bytes, "modules/module", ending);
  }

  static std::string bytes_expression(std::string_view bytes) {
    return fmt::format("{{{}, {}}}", string_literal(bytes), bytes.size());
  }

  Result<> give(const Piece& piece) {
    const Result<std::string> bytes = script_.contents_of(piece);
    CUDUMP_TRY(bytes);
    const std::string place = names_.address(piece.address);
    constexpr size_t longest_literal = 16;
    const std::string contents =
        bytes->size() <= longest_literal
            ? bytes_expression(*bytes)
            : fmt::format("contents_of({})",
                          string_literal(file_for(content_hash(*bytes), *bytes, "data/data", "bin")));
    text_ += fmt::format("  put({}, {});\n", place, contents);
    std::set<uint64_t> moved;
    for_each_possible_pointer(*bytes, [&](size_t /*offset*/, uint64_t word) {
      const Allocation* const pointee = names_.pointee_of(word);
      if (!pointee || !moved.insert(pointee->span.begin).second) return;
      text_ += fmt::format("  move_pointers({}, {}, {:#x}, {}, {});\n", place, piece.size, pointee->span.begin,
                           pointee->span.size(), names_.address(pointee->span.begin));
    });
    return {};
  }

  Result<> add(const Call& call) {
    const Deeds deeds = Deeds::of(call, effects_);
    const HostData* const data = script_.host_data_of(call);
    constexpr std::string_view wait = "  CHECK(cuCtxSynchronize());\n";
    if (data && data->waited) text_ += wait;
    for (const Piece& piece : data ? data->given : std::vector<Piece>()) CUDUMP_TRY(give(piece));
    if (deeds.kernel)
      text_ += fmt::format("  // {}\n", comment_text(shorten_kernel(comment_text(deeds.kernel->signature), 110)));
    text_ += CallSourceText(call, deeds, names_, [&](const Value& image) {
               return image_file(image);
             }).text(Callee::of(call).value());
    if (deeds.allocated && deeds.allocated->is_inside_other()) names_.add_part(*deeds.allocated);
    for (const Piece& piece : data ? data->returned : std::vector<Piece>())
      text_ += fmt::format("  expect({}, {});\n", names_.address(piece.address), bytes_expression(piece.bytes));
    return {};
  }

  const Script& script_;
  const Survey survey_ = Survey::of(script_);
  std::filesystem::path folder_;
  SourceNames names_;
  EffectReader effects_;
  std::string text_;
  std::map<std::string, std::string> files_, file_names_;  // by name, and by hash
};

}  // namespace

Result<> write_source(const Script& script, std::string_view description, const std::filesystem::path& folder) {
  return ProgramWriter(script, folder).write(description);
}

}  // namespace cudump::replay
