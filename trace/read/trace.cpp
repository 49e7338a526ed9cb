#include "trace/read/trace.h"

#include <algorithm>

#include "base/text.h"
#include "trace/read/blob_reader.h"
#include "trace/read/call_reader.h"

namespace cudump {

Result<std::unique_ptr<Trace>> Trace::open(const std::filesystem::path& path, const RunOptions& options) {
  auto files = TraceFiles::open(path);
  if (!files) return tl::unexpected(files.error());
  auto trace = std::make_unique<Trace>();
  trace->files_ = std::move(*files);
  trace->options_ = options;
  trace->refresh();
  for (auto& [name, source] : trace->sources_) {
    if (source.process.is_running() && !source.process.exited) continue;
    source.definitions.finish();
    trace->add_gaps(source.definitions.take_gaps(), &source.process);
    if (source.process.schema_hash.empty() && list_lanes(source.process).size() > 1)
      trace->add_gaps({{Gap::Cause::damaged, printable(name) + " has lost its definitions; its calls are left out"}});
  }
  if (trace->processes_.empty() && !trace->gaps().empty())
    return fail("cannot read {}: {}", printable(path.native()), trace->gaps().front().message);
  const std::string lacking = options.follow ? "" : options.ranks.lacking(trace->ranks_);
  if (lacking.empty()) return trace;
  return fail("{} has no rank {}: {}", printable(path.native()), lacking,
              trace->ranks_.empty() ? "it is not the trace of a job" : "it has " + ranks_text(trace->ranks_));
}

std::unique_ptr<CallSource> Trace::read_plain() { return std::make_unique<CallReader>(*this, options_.follow); }

void Trace::refresh() {
  for (const std::string& name : files_->list("")) {
    if (!name.starts_with(process_prefix)) continue;
    const std::optional<uint32_t> rank = rank_of_folder(name);
    if (rank) ranks_.insert(*rank);
    const bool is_on_host = options_.host.empty() || is_folder_of_host(name, options_.host);
    if (!options_.ranks.has(rank) || !is_on_host) continue;
    Process& process = sources_[name].process;
    process.files = files_.get();
    process.folder = name;
    process.is_archived = !files_->may_grow();
  }
  for (auto& [name, source] : sources_) {
    read_definitions(source);
    attach_schema(source);
  }
  std::stable_sort(processes_.begin(), processes_.end(),
                   [](const Process* a, const Process* b) { return a->start_time() < b->start_time(); });
}

void Trace::refresh(const Process& process) { read_definitions(*source_of_.at(&process)); }

void Trace::read_definitions(Source& source) {
  for (Record record{}; source.definitions.next(record);) {
    if (record.kind != RecordKind::definition) continue;
    if (const auto definition = take_checked_value(record.body))
      source.process.define(*definition);
    else
      source.definitions.report_damage("a malformed definition");
  }
  add_gaps(source.definitions.take_gaps(), &source.process);
}

void Trace::attach_schema(Source& source) {
  Process& process = source.process;
  if (process.schema || process.schema_hash.empty() || source.reported) return;
  std::shared_ptr<const Schema>& schema = schemas_[process.schema_hash];
  if (!schema) {
    auto parsed = load_blob(*files_, process.schema_hash).and_then([](const FileBytes& blob) {
      return Schema::parse(blob.bytes);
    });
    if (!parsed) {
      source.reported = true;
      return add_gaps(
          {{Gap::Cause::damaged, fmt::format("process {} has no schema: {}", process.label(), parsed.error())}});
    }
    schema = std::make_shared<const Schema>(std::move(*parsed));
  }
  process.schema = schema;
  processes_.push_back(&process);
  source_of_[&process] = &source;
}

}  // namespace cudump
