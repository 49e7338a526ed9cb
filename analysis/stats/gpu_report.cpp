#include "analysis/stats/gpu_report.h"

#include "base/text.h"
#include "trace/calls/kernel.h"

namespace cudump {
namespace {

// By GpuWork::Type.
constexpr std::array<std::string_view, 3> singular{"kernel", "copy", "memset"}, plural{"kernels", "copies", "memsets"};

}  // namespace

std::string gpu_text(const std::vector<GpuWork>& work) {
  if (work.empty()) return {};
  double total = 0;
  std::array<size_t, singular.size()> counts{};
  for (const GpuWork& piece : work) {
    total += static_cast<double>(piece.duration());
    ++counts[static_cast<size_t>(piece.type)];
  }
  std::string parts;
  for (size_t type = 0; work.size() > 1 && type < counts.size(); ++type)
    if (counts[type] != 0)
      parts += (parts.empty() ? " in " : " + ") + counted(counts[type], singular[type], plural[type]);
  return fmt::format(" [{}: {:.3f}us{}]", gpu_note, total / 1e3, parts);
}

void write_json(JsonWriter& json, const GpuWork& work) {
  json.open('{');
  json.fields("type", singular[static_cast<size_t>(work.type)], "name", work.name, "time_ns", work.start, "duration_ns",
              work.duration(), "device", work.device, "context", work.context, "stream", work.stream);
  if (work.type != GpuWork::Type::kernel) json.fields("bytes", work.bytes);
  json.close('}');
}

void GpuStatistics::add(const GpuWork& work) {
  if (work.type != GpuWork::Type::kernel) return;
  Row*& row = by_symbol_[work.name];
  if (!row) row = &rows_[kernel_signature(std::string(work.name))];
  ++row->runs;
  row->total_ns = capped_sum(row->total_ns, work.duration());
  row->times.add(work.duration());
}

void GpuStatistics::add(const Call& call) {
  for (const GpuWork& work : join_.work_of(call)) add(work);
}

void GpuStatistics::add_all() {
  for (const Process* process : run_.processes())
    for (GpuWorkReader reader(run_, *process); const GpuWork* work = reader.next();) add(*work);
}

}  // namespace cudump
