#include <nlohmann/json.hpp>

#include "doctor/diagnosis.h"
#include "trace/text.h"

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
    if (line.size() + word.size() >= width) (out += std::exchange(line, {})) += '\n';
    append_printable(line += line.empty() ? "  " : " ", word);
  }
  if (!line.empty()) (out += line) += '\n';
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
  using Json = nlohmann::ordered_json;
  const auto or_null = [](const auto& value) {
    return value == std::decay_t<decltype(value)>() ? Json() : Json(value);
  };
  Json parts = Json::array();
  for (const Part& part : diagnosis.parts)
    parts.push_back({{"name", part.name}, {"works", part.works}, {"detail", part.detail}});
  const Json report{{"problem", or_null(diagnosis.problem)},      {"driver", or_null(diagnosis.driver)},
                    {"simulated", diagnosis.simulated},           {"driver_version", or_null(diagnosis.driver_version)},
                    {"header_version", diagnosis.header_version}, {"devices", diagnosis.devices},
                    {"raw_functions", diagnosis.raw_functions},   {"parts", parts}};
  return report.dump(-1, ' ', true, Json::error_handler_t::replace) + '\n';
}

}  // namespace cudump::doctor
