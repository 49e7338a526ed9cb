#include "analysis/image_listing.h"

#include <fmt/ranges.h>

#include "trace/text.h"

namespace cudump {
namespace {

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

}  // namespace

std::string image_title(const ImageUse& use) { return use.hash.empty() ? "image" : "image " + printable(use.hash); }

void append_kernels_text(std::string& out, const KernelUses& kernels) {
  for (const auto& [name, use] : kernels) {
    append_printable(out += "  kernel ", name);
    if (!use.signature.empty() && use.signature != name) out += " <" + printable(use.signature) + ">";
    if (use.launches > 0) out += ", " + counted(use.launches, "launch", "launches");
    if (use.graph_nodes > 0) out += ", " + counted(use.graph_nodes, "graph node");
    out += '\n';
  }
}

void append_image_text(std::string& out, const ImageUse& use, const ImageReport& image) {
  out += image_title(use) + ": ";
  if (!image.format.empty())
    out += (image.fatbins > 1 ? fmt::format("{} fatbins", image.fatbins) : image.format) + ", ";
  out += fmt::format("{} bytes, in {}", use.size, counted(use.calls, "call"));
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

void append_image_json(std::string& out, const ImageUse& use, const ImageReport& image) {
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

}  // namespace cudump
