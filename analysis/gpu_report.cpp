#include "analysis/gpu_report.h"

#include "trace/kernel_signature.h"
#include "trace/text.h"

namespace cudump {
namespace {

// By GpuWork::Type.
constexpr std::array<std::string_view, 3> singular{"kernel", "copy", "memset"}, plural{"kernels", "copies", "memsets"};

}  // namespace

void add_gpu_text(std::string& out, const std::vector<GpuWork>& work) {
  if (work.empty()) return;
  double total = 0;
  std::array<size_t, singular.size()> counts{};
  for (const GpuWork& piece : work) {
    total += static_cast<double>(piece.duration());
    ++counts[static_cast<size_t>(piece.type)];
  }
  out += fmt::format(" [{}: {:.3f}us", gpu_note, total / 1e3);
  const char* separator = "in";
  for (size_t type = 0; work.size() > 1 && type < counts.size(); ++type)
    if (counts[type] != 0)
      out += fmt::format(" {} {} {}", std::exchange(separator, "+"), counts[type],
                         (counts[type] == 1 ? singular : plural)[type]);
  out += ']';
}

void add_gpu_json(std::string& out, const std::vector<GpuWork>& work) {
  if (work.empty()) return;
  out.back() = ',';
  out += R"("gpu":[)";
  for (const GpuWork& piece : work) {
    out += fmt::format(R"({{"type":"{}","name":)", singular[static_cast<size_t>(piece.type)]);
    append_json_string(out, piece.name);
    out += fmt::format(R"(,"time_ns":{},"duration_ns":{},"device":{},"context":{},"stream":{})", piece.start,
                       piece.duration(), piece.device, piece.context, piece.stream);
    if (piece.type != GpuWork::Type::kernel) out += fmt::format(R"(,"bytes":{})", piece.bytes);
    out += "},";
  }
  out.back() = ']';
  out += '}';
}

void GpuStatistics::add(const GpuWork& work) {
  if (work.type != GpuWork::Type::kernel) return;
  Row*& row = by_symbol_[work.name];
  if (!row) row = &rows_[kernel_signature(std::string(work.name))];
  ++row->runs;
  add_without_wrapping(row->total_ns, work.duration());
  row->times.add(work.duration());
}

void GpuStatistics::add(const Call& call) {
  for (const GpuWork& work : join_.work_of(call)) add(work);
}

void GpuStatistics::add_all() {
  for (const Process* process : trace_.processes())
    for (GpuWorkReader reader(trace_, *process); const GpuWork* work = reader.next();) add(*work);
}

}  // namespace cudump
