#include "trace/trace.h"

#include <algorithm>

#include "trace/blobs.h"
#include "trace/text.h"

namespace cudump {
namespace {

namespace fs = std::filesystem;

Result<> check_marker(const fs::path& path) {
  const std::string name = printable(path.native());
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (error) return fail("cannot open {}: {}", name, error.message());
  if (!fs::is_directory(status)) return fail("{} is not a trace: a trace is a folder", name);
  if (!fs::exists(path / marker_file, error) && !error)
    return fail("{} is not a trace: it has no {} file", name, marker_file);
  const auto marker = map_file(path / marker_file);
  if (!marker) return tl::unexpected(marker.error());
  if (!marker->bytes.starts_with(marker_prefix)) return fail("{} is not a trace: its {} is damaged", name, marker_file);
  std::string_view version = marker->bytes.substr(marker_prefix.size(), 16);
  version = version.substr(0, version.find_first_of("\r\n"));
  if (version != std::to_string(format_version))
    return fail("{} has trace format {}, and this cudump reads {}", name, printable(version), format_version);
  return {};
}

}  // namespace

Result<std::unique_ptr<Trace>> Trace::open(const fs::path& path) {
  if (auto marked = check_marker(path); !marked) return tl::unexpected(marked.error());
  auto trace = std::make_unique<Trace>();
  trace->folder_ = path;
  trace->refresh();
  for (auto& [name, source] : trace->sources_) {
    if (source.process.is_running() && !source.process.exited) continue;
    source.definitions.finish();
    trace->add_gaps(source.definitions.take_gaps(), &source.process);
    if (source.process.schema_hash.empty() && list_lanes(source.process.folder).size() > 1)
      trace->add_gaps({{Gap::Cause::damaged, printable(name) + " has lost its definitions; its calls are left out"}});
  }
  if (trace->processes_.empty() && !trace->gaps_.empty())
    return fail("cannot read {}: {}", printable(path.native()), trace->gaps_.front().message);
  return trace;
}

void Trace::refresh() {
  std::error_code error;
  for (fs::directory_iterator entry(folder_, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (!name.starts_with(process_prefix) || sources_.contains(name)) continue;
    sources_.emplace(name, Source{{}, {entry->path(), definitions_lane}}).first->second.process.folder = entry->path();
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
    auto parsed = load_blob(folder_, process.schema_hash).and_then([](const FileBytes& blob) {
      return Schema::parse(blob.bytes);
    });
    if (!parsed) {
      source.reported = true;
      return add_gaps(
          {{Gap::Cause::damaged, fmt::format("process {} has no schema: {}", process.pid, parsed.error())}});
    }
    schema = std::make_shared<const Schema>(std::move(*parsed));
  }
  process.schema = schema;
  processes_.push_back(&process);
  source_of_[&process] = &source;
}

void Trace::add_gaps(std::vector<Gap> gaps, const Process* process) {
  for (Gap& gap : gaps)
    if (std::none_of(gaps_.begin(), gaps_.end(), [&](const Gap& known) { return known.message == gap.message; }))
      gaps_.emplace_back(std::move(gap)).process = process;
}

}  // namespace cudump
