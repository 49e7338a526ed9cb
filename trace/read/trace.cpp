#include "trace/read/trace.h"

#include <algorithm>
#include <mutex>

#include "base/sorting.h"
#include "base/text.h"
#include "trace/effects/words.h"
#include "trace/format/folder.h"
#include "trace/format/optional_apis.h"
#include "trace/read/blob_reader.h"
#include "trace/read/call_reader.h"
#include "trace/read/epilogue.h"

namespace cudump {
namespace {

Result<int> read_format(const TraceFiles& files, const std::string& name) {
  const auto marker = files.read(marker_file, 64);
  CUDUMP_TRY(marker);
  // All that a marker which is cut short can lack is its number, and the files tell that.
  if (marker_prefix.starts_with(marker->bytes)) {
    for (const std::string& folder : files.list(""))
      if (files.has(std::filesystem::path(folder) / "0.0")) return 1;
    return format_version;
  }
  if (!marker->bytes.starts_with(marker_prefix)) return fail("{} is not a trace: its {} is damaged", name, marker_file);
  std::string_view text = marker->bytes.substr(marker_prefix.size(), 16);
  text = text.substr(0, text.find_first_of("\r\n"));
  const int version = parse_number<int>(text).value_or(0);
  if (version < 1 || version > format_version)
    return fail("{} has trace format {}, and this cudump reads 1 to {}", name, printable(text), format_version);
  return version;
}

// The runs and ranks that are open at once mostly have the same.
Result<std::shared_ptr<const Schema>> shared_schema(const std::string& hash, std::string_view text) {
  static std::mutex lock;
  static std::map<std::string, std::weak_ptr<const Schema>> known;
  const std::lock_guard held(lock);
  if (std::shared_ptr<const Schema> schema = known[hash].lock()) return schema;
  auto parsed = Schema::parse(text);
  CUDUMP_TRY(parsed);
  if (parsed->edition < effects_edition) {
    const bool has_optional_apis = std::ranges::any_of(
        parsed->functions, [](const Function& function) { return lists(built_api_names(), ' ', function.api); });
    parsed->take_effects_from(has_optional_apis ? Schema::parse(full_schema_text()).value() : *built_in_schema());
  }
  auto schema = std::make_shared<const Schema>(std::move(*parsed));
  known[hash] = schema;
  return schema;
}

}  // namespace

Result<std::unique_ptr<Trace>> Trace::open(const std::string& path, std::unique_ptr<TraceFiles> files,
                                           const RunOptions& options) {
  const Result<int> format = read_format(*files, path);
  CUDUMP_TRY(format);
  auto trace = std::make_unique<Trace>();
  trace->files_ = std::move(files);
  trace->format_ = *format;
  trace->options_ = options;
  trace->refresh();
  for (auto& [name, source] : trace->sources_) {
    if (source.process.is_running()) continue;
    trace->read_definitions(source, false);
    if (source.process.schema_hash.empty() && source.lanes->numbers().size() > 1)
      trace->add_gaps({{Gap::Cause::damaged, printable(name) + " has lost its definitions; its calls are left out"}});
  }
  for (const std::string& name : trace->files_->list(""))
    if (name.starts_with(epilogue_prefix)) trace->read_epilogue(name);
  if (trace->processes_.empty() && !trace->gaps().empty())
    return fail("cannot read {}: {}", path, trace->gaps().front().message);
  const std::string lacking = options.follow ? "" : options.ranks.lacking(trace->ranks_);
  if (lacking.empty()) return trace;
  return fail("{} has no rank {}: {}", path, lacking,
              trace->ranks_.empty() ? "it is not the trace of a job" : "it has " + ranks_text(trace->ranks_));
}

std::unique_ptr<CallSource> Trace::read_plain() { return std::make_unique<CallReader>(*this, options_.follow); }

std::unique_ptr<CallSource> Trace::read_alone(const Process& process) {
  return std::make_unique<CallReader>(*this, options_.follow, &process);
}

void Trace::add_source(const std::string& name) {
  Source& source = sources_[name];
  source.lanes = (format_ == 1 ? lanes_of_format_1 : lanes_of_format_2)(*files_, name);
  source.definitions.emplace(source.lanes->open(definitions_lane));
  source.process.lanes = source.lanes.get();
  source.process.folder = name;
  source.process.is_archived = !files_->may_grow();
}

void Trace::read_epilogue(const std::string& name) {
  const Result<> read = files_->read(name).and_then([&](const FileBytes& file) {
    return Epilogue::read(file.bytes, [&](std::string_view folder, const Value& definition) {
      const auto source = sources_.find(std::string(folder));
      if (source != sources_.end()) source->second.process.define(definition);
    });
  });
  if (!read)
    add_gaps({{Gap::Cause::damaged,
               fmt::format("{} is damaged or cut short, which loses no call: {}", printable(name), read.error())}});
}

void Trace::scan(Source& source) {
  // A block that is missing makes a gap of its own, in its place.
  for (Gap& fault : source.lanes->scan()) {
    const bool loses_calls = fault.cause == Gap::Cause::unended;
    add_gaps({std::move(fault)}, loses_calls ? &source.process : nullptr);
  }
  source.process.is_alive = source.lanes->is_alive();
  read_definitions(source, true);
  const bool lacks_start =
      source.process.schema_hash.empty() && source.lanes->numbers().size() > (source.process.is_alive == false ? 0 : 1);
  if (lacks_start) source.process.schema_hash = source.lanes->schema_hash();
  attach_schema(source);
}

void Trace::refresh() {
  for (const std::string& name : files_->list("")) {
    if (!name.starts_with(process_prefix)) continue;
    const std::optional<uint32_t> rank = rank_of_folder(name);
    if (rank) ranks_.insert(*rank);
    const bool is_on_host = options_.host.empty() || is_folder_of_host(name, options_.host);
    if (options_.ranks.has(rank) && is_on_host && !sources_.contains(name)) add_source(name);
  }
  for (auto& [name, source] : sources_) scan(source);
  sort_stably(processes_, [](const Process* a, const Process* b) { return a->start_time() < b->start_time(); });
}

void Trace::refresh(const Process& process) { read_definitions(*source_of_.at(&process), true); }

void Trace::read_definitions(Source& source, bool may_grow) {
  while (std::optional<Record> record = source.definitions->next(may_grow)) {
    if (const auto definition = take_checked_value(record->body))
      source.process.define(*definition);
    else
      add_gaps({{Gap::Cause::damaged, printable(source.process.folder.native()) + " has a malformed definition"}},
               &source.process);
  }
  add_gaps(source.definitions->source().take_gaps(), &source.process);
}

Result<std::shared_ptr<const Schema>> Trace::load_schema(const std::string& hash) {
  const Result<FileBytes> stored = load_blob(*files_, hash);
  if (!stored && hash == content_hash(built_in_schema_text())) {
    add_gaps({{Gap::Cause::cut, stored.error() + ", so only this build of cudump can read the trace"}});
    return built_in_schema();
  }
  CUDUMP_TRY(stored);
  return shared_schema(hash, stored->bytes);
}

void Trace::attach_schema(Source& source) {
  Process& process = source.process;
  if (process.schema || process.schema_hash.empty() || source.reported) return;
  std::shared_ptr<const Schema>& schema = schemas_[process.schema_hash];
  if (!schema) {
    auto loaded = load_schema(process.schema_hash);
    if (!loaded) {
      source.reported = true;
      return add_gaps(
          {{Gap::Cause::damaged, fmt::format("process {} has no schema: {}", process.label(), loaded.error())}});
    }
    schema = std::move(*loaded);
  }
  process.schema = schema;
  processes_.push_back(&process);
  source_of_[&process] = &source;
}

}  // namespace cudump
