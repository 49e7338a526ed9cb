#include "analysis/images/image_report.h"
#include "base/text.h"

namespace cudump {

std::string image_title(const ImageUse& use) { return use.hash.empty() ? "image" : "image " + printable(use.hash); }

void append_kernels_text(std::string& out, const KernelUses& kernels) {
  for (const auto& [name, use] : kernels) {
    out += "  kernel " + printable(name);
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
    if (!entry.source_name.empty()) {
      out += ", from ";
      append_quoted(out, entry.source_name);
    }
    if (!entry.problem.empty()) out += ": " + printable(entry.problem);
    if (!entry.file.empty()) out += " -> " + entry.file;
    out += '\n';
  }
  append_kernels_text(out, image.kernels);
}

void append_image_json(std::string& out, const ImageUse& use, const ImageReport& image) {
  JsonWriter json(out);
  json.open('{');
  json.fields("hash", unless_empty(use.hash), "size", use.size, "calls", use.calls, "failed_calls", use.failed_calls,
              "first_seq", use.first_seq, "first_function", unless_empty(use.first_function), "format",
              unless_empty(image.format), "fatbins", image.fatbins, "problem", unless_empty(image.problem));
  json.key("entries").list(image.entries, [&](const EntryReport& entry) {
    json.object("kind", entry.kind, "architecture", unless_empty(entry.architecture), "packing", entry.packing, "size",
                entry.size, "source", unless_empty(entry.source_name), "problem", unless_empty(entry.problem), "file",
                unless_empty(entry.file));
  });
  json.key("kernels").list(image.kernels, [&](const auto& named) {
    const auto& [name, kernel] = named;
    json.object("name", unless_empty(name), "signature", unless_empty(kernel.signature), "launches", kernel.launches,
                "graph_nodes", kernel.graph_nodes);
  });
  json.close('}');
  out += '\n';
}

}  // namespace cudump
