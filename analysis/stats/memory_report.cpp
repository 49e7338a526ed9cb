#include "analysis/stats/memory_report.h"

#include <algorithm>
#include <cmath>

#include "analysis/calls/coverage.h"
#include "base/text.h"

namespace cudump {
namespace {

using Moment = model::DeviceUsage::Moment;

constexpr size_t groups_shown = 10;
constexpr int bar_width = 40;

double seconds(int64_t nanoseconds) { return static_cast<double>(nanoseconds) / 1e9; }

int64_t start_of(const MemoryReport::Device& device, size_t sample) {
  return device.slice_length * static_cast<int64_t>(sample);
}

void append_moment(std::string& out, std::string_view title, const Moment& moment) {
  out += fmt::format("\n{} (call {}, {:.6f} s): {}\n", title, moment.seq, seconds(moment.time), size_text(moment.live));
  for (const auto& group : std::span(moment.alive).first(std::min(moment.alive.size(), groups_shown)))
    out += fmt::format("  {:>10} = {} x {} from {}, first at call {}\n", size_text(group.size * group.count),
                       group.count, size_text(group.size), printable(group.function), group.first_seq);
  if (moment.alive.size() > groups_shown)
    out += fmt::format("  and {} more groups, which --json lists\n", moment.alive.size() - groups_shown);
}

void write_moment(JsonWriter& json, const Moment* moment) {
  if (!moment) return json.raw("null");
  json.object("seq", moment->seq, "time_ns", moment->time, "bytes", moment->live, "alive", [&] {
    json.list(moment->alive, [&](const auto& group) {
      json.object("function", group.function, "size", group.size, "count", group.count, "first_seq", group.first_seq);
    });
  });
}

void write_device(JsonWriter& json, const MemoryReport::Device& device) {
  json.open('{');
  device.process->write_fields(json);
  json.fields("device", device.number == model::unknown_device ? std::nullopt : std::optional(device.number), "live",
              device.live);
  write_moment(json.key("peak"), &device.peak);
  write_moment(json.key("out_of_memory"), device.out_of_memory ? &*device.out_of_memory : nullptr);
  json.key("over_time").list(device.samples, [&](const auto& sample) {
    json.object("from_ns", start_of(device, &sample - device.samples.data()), "peak", sample.peak, "live", sample.live);
  });
  json.close('}');
}

}  // namespace

MemoryReport MemoryReport::of(Run& run) {
  std::map<const Process*, model::DeviceUsage> usages;
  EffectReader effects;
  for (const auto source = run.read(); const Call* call = source->next();)
    usages[call->process].observe(*call, effects);
  MemoryReport report;
  for (const Process* process : run.processes()) {
    model::DeviceUsage& usage = usages[process];
    for (const int number : usage.devices())
      report.devices.push_back({usage.summary(number), process, number, usage.slice_length()});
  }
  for (model::Loss& loss : model::Coverage(run).new_losses())
    if (std::ranges::find(report.doubts, loss.reason) == report.doubts.end())
      report.doubts.push_back(std::move(loss.reason));
  return report;
}

std::string MemoryReport::text() const {
  std::string out = devices.empty() ? "No device memory is allocated.\n" : "";
  for (const Device& device : devices) {
    out += fmt::format("{}Process {}, device {}: peak {}, {} at the end\n\n{:>12} {:>11} {:>11}\n",
                       out.empty() ? "" : "\n", device.process->label(),
                       device.number == model::unknown_device ? "unknown" : std::to_string(device.number),
                       size_text(device.peak.live), size_text(device.live), "from (s)", "peak", "then live");
    for (size_t at = 0; at < device.samples.size(); ++at) {
      const auto [live, peak] = device.samples[at];
      if (at == 0 ? peak == 0 : peak == live && live == device.samples[at - 1].live) continue;
      const double share = static_cast<double>(peak) / static_cast<double>(std::max<uint64_t>(device.peak.live, 1));
      out += fmt::format("{:>12.6f} {:>11} {:>11}  {}\n", seconds(start_of(device, at)), size_text(peak),
                         size_text(live), std::string(static_cast<size_t>(std::ceil(share * bar_width)), '#'));
    }
    append_moment(out, "Alive at the peak", device.peak);
    if (device.out_of_memory) append_moment(out, "Alive when memory first ran out", *device.out_of_memory);
  }
  return out;
}

std::string MemoryReport::json() const {
  std::string out;
  JsonWriter json(out);
  json.object("complete", doubts.empty(), "memory",
              [&] { json.list(devices, [&](const Device& device) { write_device(json, device); }); });
  return out + '\n';
}

std::string MemoryReport::csv() const {
  std::string out = "pid,device,from_ns,peak,live,rank\n";
  for (const Device& device : devices)
    for (size_t at = 0; at < device.samples.size(); ++at)
      out += fmt::format("{},{},{},{},{},{}\n", device.process->pid,
                         device.number == model::unknown_device ? "" : std::to_string(device.number),
                         start_of(device, at), device.samples[at].peak, device.samples[at].live,
                         device.process->rank ? std::to_string(*device.process->rank) : "");
  return out;
}

}  // namespace cudump
