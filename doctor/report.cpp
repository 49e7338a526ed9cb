
#include "base/text.h"
#include "doctor/diagnosis.h"

namespace cudump::doctor {
namespace {

std::string version_text(uint64_t version) { return fmt::format("CUDA {}.{}", version / 1000, version % 1000 / 10); }

std::string versions(const Diagnosis& diagnosis) {
  const std::string headers = "the headers are of " + version_text(diagnosis.header_version);
  return diagnosis.driver_version == 0 ? headers : version_text(diagnosis.driver_version) + "; " + headers;
}

void append_wrapped(std::string& out, const std::vector<std::string>& words) {
  constexpr size_t width = 120;
  std::string line;
  for (const std::string& word : words) {
    if (line.size() + word.size() >= width) {
      out += line + '\n';
      line.clear();
    }
    line += (line.empty() ? "  " : " ") + printable(word);
  }
  if (!line.empty()) out += line + '\n';
}

}  // namespace

std::string report_text(const Diagnosis& diagnosis) {
  std::string out;
  const auto row = [&](std::string_view name, const std::string& text) {
    out += fmt::format("{:<9}{}\n", name, printable(text));
  };
  row("Driver", diagnosis.driver.empty() ? "none" : diagnosis.driver + (diagnosis.simulated ? " (the simulator)" : ""));
  row("Version", versions(diagnosis));
  for (const std::string& device : diagnosis.devices) row("GPU", device);
  if (!diagnosis.driver.empty())
    row("Raw", diagnosis.raw_functions.empty() ? "none: the headers declare every function of the driver"
                                               : counted(diagnosis.raw_functions.size(), "function") +
                                                     " that the headers lack would be logged without types:");
  append_wrapped(out, diagnosis.raw_functions);
  out += '\n';
  for (const Part& part : diagnosis.parts)
    out += fmt::format("{:<5}{}{}{}\n", part.works ? "yes" : "no", part.name, part.detail.empty() ? "" : ": ",
                       printable(part.detail));
  if (diagnosis.problem.empty()) return out + "\nTracing works.\n";
  return out + fmt::format("\nNo program can use a GPU here: {}.\nReading traces needs none.\n",
                           printable(diagnosis.problem));
}

std::string report_json(const Diagnosis& diagnosis) {
  std::optional<uint64_t> version;
  if (diagnosis.driver_version != 0) version = diagnosis.driver_version;
  std::string out;
  JsonWriter json(out);
  const auto part = [&](const Part& one) { json.object("name", one.name, "works", one.works, "detail", one.detail); };
  json.object("problem", unless_empty(diagnosis.problem), "driver", unless_empty(diagnosis.driver), "simulated",
              diagnosis.simulated, "driver_version", version, "header_version", diagnosis.header_version, "devices",
              diagnosis.devices, "raw_functions", diagnosis.raw_functions, "parts",
              [&] { json.list(diagnosis.parts, part); });
  return out + '\n';
}

}  // namespace cudump::doctor
