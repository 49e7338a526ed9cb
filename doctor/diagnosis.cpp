#include "doctor/diagnosis.h"

#include "base/text.h"
#include "trace/format/optional_apis.h"
#include "trace/read/gpu_work_reader.h"

namespace cudump::doctor {
namespace {

const Process* process_of(const ProbeRun& run) {
  return run.trace->processes().empty() ? nullptr : run.trace->processes().front();
}

void read_set_up(const Process& process, Diagnosis& diagnosis) {
  for (const auto& [key, value] : process.setup) {
    if (key == "driver") diagnosis.driver = value;
    if (key == "driver version") diagnosis.driver_version = parse_number(value).value_or(0);
    if (key.starts_with("device ")) diagnosis.devices.push_back(value);
  }
  const auto undeclared = process.definitions(undeclared_definition);
  if (undeclared.empty()) return;
  for_each_child(decode(undeclared.front()).find("names"),
                 [&](const Value& name) { diagnosis.raw_functions.emplace_back(name.body); });
}

Part gpu_times(const ProbeRun& timed) {
  const std::string name = "--gpu-times";
  const Process* process = process_of(timed);
  if (!process || !timed.failure.empty()) return {name, false, timed.failure};
  if (process->setup.contains("cupti") && GpuWorkReader(*timed.trace, *process).next())
    return {name, true, process->setup.at("cupti")};
  constexpr std::string_view refusal = "no GPU times: ";
  for (const std::string& notice : process->notices)
    if (const size_t at = notice.find(refusal); at != std::string::npos)
      return {name, false, notice.substr(at + refusal.size())};
  return {name, false, "CUPTI timed nothing"};
}

}  // namespace

Diagnosis Diagnosis::of(const ProbeRun& plain, const ProbeRun& timed, bool simulated) {
  Diagnosis diagnosis{.simulated = simulated, .problem = plain.failure};
  diagnosis.header_version = schema_with({}).header_version;
  if (const Process* process = process_of(plain))
    read_set_up(*process, diagnosis);
  else if (diagnosis.problem.empty())
    diagnosis.problem = "the driver ran, but libcudump.so recorded none of its calls";

  const std::string no_gpu = !diagnosis.problem.empty() ? "needs a driver that starts"
                             : simulated                ? "the simulator runs no GPU code"
                                                        : "";
  diagnosis.parts.push_back(diagnosis.problem.empty() ? gpu_times(timed) : Part{"--gpu-times", false, no_gpu});
  diagnosis.parts.push_back({"--capture, --checksums, replay", no_gpu.empty(), no_gpu});
  for (const std::string_view api : split(built_api_names(), ' '))
    diagnosis.parts.push_back({fmt::format("--api {}", api), true, ""});
  for (const std::string_view api : split(left_out_api_names(), ' '))
    diagnosis.parts.push_back({fmt::format("--api {}", api), false, "cudump was built without its headers"});
  return diagnosis;
}

}  // namespace cudump::doctor
