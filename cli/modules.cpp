#include <fmt/ranges.h>

#include "analysis/image_report.h"
#include "cli/command.h"
#include "cli/output.h"
#include "trace/text.h"

namespace cudump {
namespace {

struct Settings {
  std::string trace, extract;
  bool json = false;
};

std::string counted(uint64_t count, std::string_view one, std::string_view many) {
  return fmt::format("{} {}", count, count == 1 ? one : many);
}

std::string title(const ImageUse& use) { return use.hash.empty() ? "image" : "image " + printable(use.hash); }

void append_kernels_text(std::string& out, const KernelUses& kernels) {
  for (const auto& [name, use] : kernels) {
    append_printable(out += "  kernel ", name);
    if (!use.signature.empty() && use.signature != name) out += " <" + printable(use.signature) + ">";
    if (use.launches > 0) out += ", " + counted(use.launches, "launch", "launches");
    if (use.graph_nodes > 0) out += ", " + counted(use.graph_nodes, "graph node", "graph nodes");
    out += '\n';
  }
}

void append_text(std::string& out, const ImageUse& use, const ImageReport& image) {
  out += title(use) + ": ";
  if (!image.format.empty())
    out += (image.fatbins > 1 ? fmt::format("{} fatbins", image.fatbins) : image.format) + ", ";
  out += fmt::format("{} bytes, in {}", use.size, counted(use.calls, "call", "calls"));
  if (use.failed_calls > 0) out += fmt::format(" ({} failed)", use.failed_calls);
  out += fmt::format(", first #{} {}\n", use.first_seq, printable(use.first_function));
  if (!image.problem.empty()) out += "  " + printable(image.problem) + '\n';
  for (const EntryReport& entry : image.entries) {
    out += fmt::format("  {}{}{}, {} bytes", entry.kind, entry.architecture.empty() ? "" : " ", entry.architecture,
                       entry.size);
    if (entry.packing != "plain") out += ", " + entry.packing;
    if (!entry.source_name.empty()) append_quoted(out += ", from ", entry.source_name);
    if (!entry.problem.empty()) append_printable(out += ": ", entry.problem);
    if (!entry.file.empty()) out += " -> " + entry.file;
    out += '\n';
  }
  append_kernels_text(out, image.kernels);
}

std::string json_text(std::string_view text) {
  if (text.empty()) return "null";
  std::string json;
  append_json_string(json, text);
  return json;
}

std::string kernels_json(const KernelUses& kernels) {
  std::vector<std::string> items;
  for (const auto& [name, use] : kernels) {
    items.push_back(fmt::format(R"({{"name":{},"signature":{},"launches":{},"graph_nodes":{}}})", json_text(name),
                                json_text(use.signature), use.launches, use.graph_nodes));
  }
  return fmt::format("[{}]", fmt::join(items, ","));
}

void append_json(std::string& out, const ImageUse& use, const ImageReport& image) {
  std::vector<std::string> entries;
  entries.reserve(image.entries.size());
  for (const EntryReport& entry : image.entries) {
    entries.push_back(
        fmt::format(R"({{"kind":"{}","architecture":{},"packing":"{}","size":{},"source":{},"problem":{},"file":{}}})",
                    entry.kind, json_text(entry.architecture), entry.packing, entry.size, json_text(entry.source_name),
                    json_text(entry.problem), json_text(entry.file)));
  }
  out += fmt::format(R"({{"hash":{},"size":{},"calls":{},"failed_calls":{},"first_seq":{},"first_function":{},)",
                     json_text(use.hash), use.size, use.calls, use.failed_calls, use.first_seq,
                     json_text(use.first_function));
  out += fmt::format(R"("format":{},"fatbins":{},"problem":{},"entries":[{}],"kernels":{}}})", json_text(image.format),
                     image.fatbins, json_text(image.problem), fmt::join(entries, ","), kernels_json(image.kernels));
  out += '\n';
}

void print_problems(const ImageUse& use, const ImageReport& image) {
  for (size_t index = 0; index < image.entries.size(); ++index) {
    const std::string& problem = image.entries[index].problem;
    if (!problem.empty()) print_notice(fmt::format("{}, entry {}: {}", title(use), index + 1, problem));
  }
  for (const std::string& error : image.write_errors) print_notice(error);
}

Result<int> list_modules(const Settings& settings) {
  const auto trace = Trace::open(settings.trace);
  if (!trace) return tl::unexpected(trace.error());
  std::error_code error;
  if (!settings.extract.empty()) std::filesystem::create_directories(settings.extract, error);
  if (error) return fail("cannot create the folder {}: {}", settings.extract, error.message());

  const ImageUses uses = find_image_uses(**trace);
  NoticePrinter(**trace).print_new();
  Output output;
  int status = 0;
  size_t unread = 0;
  for (const ImageUse& use : uses.images) {
    // A closed pipe ends the listing, but not an extraction.
    if (!output.flush_if_full() && settings.extract.empty()) break;
    const ImageReport image = report_image(**trace, use, settings.extract);
    (settings.json ? append_json : append_text)(output.text(), use, image);
    print_problems(use, image);
    if (!image.problem.empty()) ++unread;
    if (!image.write_errors.empty()) status = exit_trouble;
  }
  if (!uses.without_image.empty()) {
    if (settings.json) {
      append_json(output.text(), {}, {.problem = "no known image", .kernels = uses.without_image});
    } else {
      append_kernels_text(output.text() += "no known image:\n", uses.without_image);
    }
  }
  if (uses.images.empty()) print_notice("the trace names no image: none was loaded, or it was made with --no-modules");
  if (unread > 0)
    print_notice(counted(unread, "image is", "images are") + " damaged in the trace, or left out by --no-modules");
  return output.finish(status);
}

}  // namespace

Command modules_command() {
  const auto settings = std::make_shared<Settings>();
  return {.name = "modules",
          .summary = "List or extract the GPU code that a program loaded",
          .example = "cudump modules trace --extract code",
          .options = {{"--extract", &settings->extract, "Write .ptx and .cubin files to this folder", "DIR"},
                      {"--json", &settings->json, "One JSON object for each image"}},
          .positionals = {{"TRACE", &settings->trace, "A folder made by cudump run"}},
          .run = [settings] { return list_modules(*settings); }};
}

}  // namespace cudump
