#include "python/reader/streams.h"

#include "analysis/tables/tables.h"
#include "python/reader/typed_json.h"

namespace cudump::reader {
namespace {

class ChosenCalls {
 public:
  ChosenCalls(Run& run, CallFilter filter) : filter_(std::move(filter)), source_(run.read_plain()) {
    filter_.seek_start(*source_);
  }

  Call* next(bool with_values) {
    for (Call* call = source_->next_outline(); call && !filter_.is_past(*call); call = source_->next_outline()) {
      const bool is_decoded = filter_.needs_values(*call);
      if (is_decoded && !source_->add_values(*call)) continue;
      if (!filter_.accepts(*call))
        filter_.seek_next(*source_);
      else if (is_decoded || !with_values || source_->add_values(*call))
        return call;
    }
    return nullptr;
  }

  uint64_t pass(uint64_t most) {
    uint64_t passed = 0;
    while (passed < most && next(false)) ++passed;
    return passed;
  }

  std::optional<uint64_t> count_by_index() { return filter_.is_active() ? std::nullopt : source_->count(); }

 private:
  CallFilter filter_;
  std::unique_ptr<CallSource> source_;
};

class CallStream final : public Stream {
 public:
  CallStream(Run& run, CallFilter filter, uint64_t passed) : run_(run), calls_(run, std::move(filter)) {
    calls_.pass(passed);
  }

  // Pieces start small, as the caller may want just one call.
  std::string next() override {
    constexpr size_t largest_piece = 1 << 18;
    std::string piece;
    JsonWriter json(piece);
    Call* call = nullptr;
    json.open('{');
    json.key("items").open('[');
    do {
      call = calls_.next(true);
      if (call) write_call(json, *call);
    } while (call && piece.size() < piece_size_);
    json.close(']');
    json.fields("more", call != nullptr);
    json.close('}');
    piece_size_ = std::min(2 * piece.size(), largest_piece);
    return piece;
  }

 private:
  void write_call(JsonWriter& json, Call& call) {
    const Process& process = *call.process;
    const Kernel* const kernel = launched_kernel(call, effects_).value_or(nullptr);
    const bool failed = is_error(call, effects_);
    uint64_t gpu_ns = 0;
    for (const GpuWork& work : gpu_.work_of(call)) gpu_ns = capped_sum(gpu_ns, work.duration());
    run_.formatters().apply(call);
    json.object(
        "seq", call.seq, "name", call.function->name, "args", [&] { write_typed_arguments(json, call); }, "result",
        [&] { write_typed(json, call.result, process); }, "failed", failed, "unfinished", !call.finished(), "kernel",
        unless_empty(kernel ? std::string_view(kernel->signature) : ""), "line", stacks_.origin_of(call), "host",
        process.host, "rank", process.rank, "pid", process.pid, "tid", call.tid, "depth", call.depth, "time_ns",
        call.start_time(), "duration_ns", call.duration(), "time_estimated", call.is_time_estimated, "gpu_ns", gpu_ns);
  }

  Run& run_;
  ChosenCalls calls_;
  size_t piece_size_ = 0;
  EffectReader effects_;
  GpuJoin gpu_{run_};
  Resolver resolver_;
  StackFormat stacks_ = resolver_.format();
};

template <class Items>
std::array<uint64_t, 2> place_of(const Items& items) {
  return {reinterpret_cast<uintptr_t>(items.data()), items.size() * sizeof items[0]};
}

class TableStream final : public Stream {
 public:
  TableStream(Run& run, CallFilter filter, const Process* alone, const std::vector<std::string>& names)
      : tables_(run, std::move(filter), alone) {
    for (tables::Batch* batch : tables_.batches()) batch->is_wanted = std::ranges::count(names, batch->name) != 0;
  }

  std::string next() override {
    const bool has_more = tables_.fill();
    std::string piece;
    JsonWriter json(piece);
    json.object("more", has_more, "items", [&] {
      json.list(tables_.batches(), [&](const tables::Batch* batch) {
        if (batch->is_wanted)
          json.object("table", batch->name, "rows", batch->rows, "columns", [&] { write_columns(json, *batch); });
      });
    });
    return piece;
  }

 private:
  static void write_columns(JsonWriter& json, const tables::Batch& batch) {
    json.list(batch.columns, [&](const tables::Column& column) {
      constexpr std::array type_names{"string", "int32", "int64", "bool"};
      json.object("name", column.field.name, "type", type_names.at(static_cast<size_t>(column.field.type)), "nullable",
                  column.field.may_be_null, "values", place_of(column.values), "presence", place_of(column.presence),
                  "texts", place_of(column.texts), "ends", place_of(column.ends));
    });
  }

  tables::Tables tables_;
};

}  // namespace

Result<std::unique_ptr<Stream>> open_calls(Run& run, const Request& request) {
  auto filter = CallFilter::parse(request.filter());
  CUDUMP_TRY(filter);
  return std::make_unique<CallStream>(run, std::move(*filter), request.number("pass"));
}

Result<std::unique_ptr<Stream>> open_tables(Run& run, const Request& request) {
  auto filter = CallFilter::parse(request.filter());
  CUDUMP_TRY(filter);
  const Process* alone = nullptr;
  for (const Process* process : run.processes())
    if (tables::key_of_process(*process) == request.text("alone")) alone = process;
  if (request.has("alone") && !alone) return fail("the trace has no process {}", request.text("alone"));
  return std::make_unique<TableStream>(run, std::move(*filter), alone, request.all("table"));
}

Result<uint64_t> count_calls(Run& run, const Request& request) {
  auto filter = CallFilter::parse(request.filter());
  CUDUMP_TRY(filter);
  ChosenCalls calls(run, std::move(*filter));
  const std::optional<uint64_t> indexed = calls.count_by_index();
  return indexed ? *indexed : calls.pass(UINT64_MAX);
}

}  // namespace cudump::reader
