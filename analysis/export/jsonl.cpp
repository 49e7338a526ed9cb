#include <fcntl.h>
#include <sys/stat.h>

#include "analysis/calls/gpu_join.h"
#include "analysis/export/export.h"
#include "base/files.h"
#include "base/text.h"
#include "formatters/render/call_json.h"
#include "formatters/render/value_text.h"
#include "trace/format/folder.h"

namespace cudump {
namespace {

namespace fs = std::filesystem;

// It is open only while it is written, as a job may have more processes than one may open files.
struct TableFile {
  fs::path path;
  std::string rows = {};

  Result<> flush() {
    const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
    if (!file || !write_all(file.get(), rows)) return fail("cannot write {}: {}", path.native(), error_text());
    rows.clear();
    return {};
  }
};

// Readers guess types from the first rows, so each row has every column, and each column one type. The arguments
// differ from function to function, and so are JSON in a string.
void append_row(std::string& out, const Call& call, const Kernel* kernel, bool is_error, uint64_t gpu_ns) {
  const Process& process = *call.process;
  const std::string result = call.result.kind == Kind::null ? "" : ValueText(process)(call.result);
  std::string arguments;
  JsonWriter inner(arguments);
  write_arguments_json(inner, call);
  JsonWriter(out).object("host", process.host, "rank", process.rank, "pid", process.pid, "tid", call.tid, "seq",
                         call.seq, "depth", call.depth, "time_ns", call.start_time(), "duration_ns", call.duration(),
                         "gpu_ns", gpu_ns, "name", call.function->name, "kernel",
                         kernel ? std::string_view(kernel->signature) : "", "result", result, "args", arguments,
                         "failed", is_error, "unfinished", !call.finished(), "time_estimated", call.is_time_estimated);
  out += '\n';
}

std::string file_stem(const Process& process, size_t number) {
  const std::string rank = process.rank ? fmt::format("rank{}-", *process.rank) : "";
  return fmt::format("calls-{}{}-{}-{}", rank, file_label(process.host), process.pid, number);
}

}  // namespace

Result<> export_jsonl(Run& run, CallFilter& filter, const fs::path& folder) {
  if (mkdir(folder.c_str(), S_IRWXU) != 0 && errno != EEXIST)
    return fail("cannot create {}: {}", folder.native(), error_text());
  if (std::error_code error; !fs::is_directory(folder, error) || !fs::is_empty(folder, error))
    return fail("cannot export into {}: it is not an empty folder", folder.native());

  constexpr size_t enough = size_t{64} << 10;
  std::map<const Process*, TableFile> files;
  EffectReader effects;
  GpuJoin gpu(run);
  for (const auto source = run.read_plain(); Call* call = source->next();) {
    if (filter.is_past(*call)) break;
    if (!filter.accepts(*call)) continue;
    TableFile& file = files[call->process];
    if (file.path.empty()) file.path = folder / (file_stem(*call->process, files.size()) + ".jsonl");
    uint64_t gpu_ns = 0;
    for (const GpuWork& work : gpu.work_of(*call)) gpu_ns = capped_sum(gpu_ns, work.duration());
    const Kernel* kernel = launched_kernel(*call, effects).value_or(nullptr);
    const bool failed = is_error(*call, effects);
    run.formatters().apply(*call);
    append_row(file.rows, *call, kernel, failed, gpu_ns);
    if (file.rows.size() >= enough) CUDUMP_TRY(file.flush());
  }
  for (auto& [process, file] : files) CUDUMP_TRY(file.flush());
  return {};
}

}  // namespace cudump
