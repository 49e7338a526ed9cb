// The report for programs: JSON and CSV.
#include "analysis/memory/report/report.h"
#include "analysis/memory/report/tensor_report.h"

namespace cudump::memory {
namespace {

void write_blocks(JsonWriter& json, const std::optional<Blocks::Moment>& moment) {
  if (!moment) return json.raw("null");
  json.object("seq", moment->seq, "time_ns", moment->time, "bytes", moment->live, "alive", [&] {
    json.list(moment->alive, [&](const auto& group) {
      json.object("function", group.function, "size", group.size, "count", group.count, "first_seq", group.first_seq);
    });
  });
}

void write_tensors(JsonWriter& json, const Report::Device& device) {
  json.open('{');
  json.fields("live", device.tensors->tally().live());
  write_moment(json.key("peak"), device.tensors->peak(), *device.lines);
  write_refusal(json.key("out_of_memory"), device.tensors->last_refusal(), *device.lines);
  write_growth(json.key("growth"), device.growth, *device.lines);
  json.close('}');
}

void write_device(JsonWriter& json, const Report::Device& device) {
  const Blocks& blocks = *device.blocks;
  json.open('{');
  device.process->write_fields(json);
  json.fields("device", device.number == model::unknown_device ? std::nullopt : std::optional(device.number), "live",
              blocks.live());
  write_blocks(json.key("peak"), blocks.peak());
  write_blocks(json.key("out_of_memory"), blocks.first_refusal());
  json.key("over_time").list(blocks.samples(), [&](const Blocks::Sample& sample) {
    const int64_t start = blocks.start_of_sample(&sample - blocks.samples().data());
    json.object("from_ns", start, "peak", sample.peak, "live", sample.live);
  });
  if (device.tensors) write_tensors(json.key("tensors"), device);
  json.close('}');
}

}  // namespace

std::string report_json(const Report& report) {
  std::string out;
  JsonWriter json(out);
  json.object("complete", report.doubts.empty(), "memory",
              [&] { json.list(report.devices, [&](const Report::Device& device) { write_device(json, device); }); });
  return out + '\n';
}

std::string report_csv(const Report& report) {
  std::string out = "pid,device,from_ns,peak,live,rank\n";
  for (const Report::Device& device : report.devices) {
    const std::vector<Blocks::Sample>& samples = device.blocks->samples();
    for (size_t at = 0; at < samples.size(); ++at)
      out += fmt::format("{},{},{},{},{},{}\n", device.process->pid,
                         device.number == model::unknown_device ? "" : std::to_string(device.number),
                         device.blocks->start_of_sample(at), samples[at].peak, samples[at].live,
                         device.process->rank ? std::to_string(*device.process->rank) : "");
  }
  return out;
}

}  // namespace cudump::memory
