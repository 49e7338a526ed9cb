#include "analysis/tables/tables.h"

#include "analysis/calls/launch_text.h"
#include "base/text.h"
#include "formatters/render/call_json.h"
#include "formatters/render/value_text.h"
#include "trace/format/folder.h"

namespace cudump::tables {
namespace {

using enum Field::Type;
constexpr bool or_null = true;

constexpr Field call_start[] = {{"process", text},        {"host", text},
                                {"rank", int32, or_null}, {"pid", int32},
                                {"tid", int32},           {"seq", int64},
                                {"time_ns", int64},       {"duration_ns", int64},
                                {"gpu_ns", int64},        {"python_stack", int32, or_null}};
constexpr size_t process_fields = 4;
constexpr Field call_fields[] = {{"native_stack", int32, or_null},
                                 {"depth", int32},
                                 {"name", text},
                                 {"kernel", text, or_null},
                                 {"result", text},
                                 {"args", text, or_null},
                                 {"failed", flag},
                                 {"unfinished", flag},
                                 {"time_estimated", flag}};
constexpr Field launch_fields[] = {
    {"kernel", text, or_null},   {"symbol", text, or_null},   {"grid_x", int64, or_null},
    {"grid_y", int64, or_null},  {"grid_z", int64, or_null},  {"block_x", int64, or_null},
    {"block_y", int64, or_null}, {"block_z", int64, or_null}, {"shared_bytes", int64, or_null},
    {"stream", int64},           {"parameters", text},        {"failed", flag},
    {"file", text, or_null},     {"line", int32, or_null}};
constexpr Field copy_fields[] = {{"name", text},
                                 {"source", text},
                                 {"target", text},
                                 {"bytes", int64},
                                 {"source_address", int64, or_null},
                                 {"target_address", int64, or_null},
                                 {"stream", int64}};
constexpr Field allocation_fields[] = {
    {"name", text}, {"action", text}, {"kind", text, or_null}, {"address", int64, or_null}, {"bytes", int64, or_null}};
constexpr Field stack_fields[] = {{"language", text},          {"stack", int32},        {"frame", int32},
                                  {"function", text, or_null}, {"file", text, or_null}, {"line", int32, or_null},
                                  {"object", text, or_null}};

constexpr size_t enough_bytes = size_t{16} << 20, calls_between_looks = 256;

Cell cell(uint64_t number) { return static_cast<Cell>(number); }
Cell unless_zero(uint64_t number) { return number == 0 ? no_value : cell(number); }
Cell operand_of(const ResolvedEffect& effect, Operand operand) {
  return effect.has(operand) ? cell(effect.number(operand)) : no_value;
}
Cell address_of(const Range& range) { return range.side == Range::Side::array ? no_value : cell(range.begin()); }

}  // namespace

std::string key_of_process(const Process& process) {
  return fmt::format("{}-{}-{:x}", file_label(process.host), process.pid, process.start_time());
}

Tables::Tables(Run& run, CallFilter filter, const Process* alone)
    : run_(run),
      filter_(std::move(filter)),
      alone_(alone),
      source_(alone ? run.read_alone(*alone) : run.read_plain()),
      calls_("calls", call_start, call_fields),
      launches_("launches", call_start, launch_fields),
      copies_("copies", call_start, copy_fields),
      allocations_("allocations", call_start, allocation_fields),
      stacks_("stacks", std::span(call_start).first(process_fields), stack_fields) {
  source_->leave_large_bodies_unnumbered();
}

bool Tables::fill() {
  for (Batch* batch : batches()) batch->clear();
  // A copy's sides depend on all allocations before it.
  if (batch_number_ == 0 && !copies_.is_wanted) filter_.seek_start(*source_);
  ++batch_number_;
  const auto is_full = [](const Batch* batch) { return batch->bytes() >= enough_bytes; };
  bool has_more = true;
  while (has_more && std::ranges::none_of(batches(), is_full)) has_more = add_some();
  for (Batch* batch : batches()) batch->finish();
  return has_more;
}

bool Tables::add_some() {
  for (size_t count = 0; count < calls_between_looks; ++count) {
    Call* const call = source_->next_outline();
    if (!call || filter_.is_past(*call)) return false;
    if (!alone_ || call->process == alone_) add(*call);
  }
  return true;
}

void Tables::add(Call& call) {
  const uint64_t key = key_of(call.body, batch_number_);
  const Shared* const known = known_calls_.find(key);
  const bool moves_memory = (copies_.is_wanted || allocations_.is_wanted) && copy_sides_.concerns(call);
  const bool is_new = !known || (known->is_launch && launches_.is_wanted);
  if ((is_new || moves_memory || filter_.needs_values(call)) && !source_->add_values(call)) return;
  if (!filter_.accepts(call)) {
    if (moves_memory) copy_sides_.add(call, false);
    return;
  }
  std::vector<CopyStatistics::Copy> copies;
  if (moves_memory) copy_sides_.add(call, copies_.is_wanted, [&](const auto& copy) { copies.push_back(copy); });
  if (is_new) run_.formatters().apply(call);
  const Shared shared = known ? *known : describe(call);
  if (!known) known_calls_.place(key) = shared;
  if (calls_.is_wanted)
    calls_.add_row(start_of(calls_, call, shared),
                   {shared.native_stack, call.depth, shared.name, shared.kernel, shared.result, shared.arguments,
                    shared.failed, !call.finished(), call.is_time_estimated});
  if (shared.is_launch && launches_.is_wanted) add_launch(call, shared);
  if (moves_memory && allocations_.is_wanted) add_allocations(call, shared);
  for (const auto& [from, to, source, target] : copies)
    copies_.add_row(start_of(copies_, call, shared),
                    {copies_.text("name", call.function->name), copies_.text("source", std::string(from)),
                     copies_.text("target", std::string(to)), cell(target.bytes()), address_of(source),
                     address_of(target), stream_of(call)});
}

Tables::Shared Tables::describe(Call& call) {
  const std::optional<const Kernel*> kernel = launched_kernel(call, effects_);
  Shared shared{.kernel = no_value,
                .arguments = no_value,
                .failed = is_error(call, effects_),
                .python_stack = unless_zero(call.tag(python_tag)),
                .native_stack = unless_zero(call.tag(stack_tag)),
                .is_launch = kernel.has_value()};
  uint64_t gpu_ns = 0;
  for (const GpuWork& work : gpu_.work_of(call)) gpu_ns = capped_sum(gpu_ns, work.duration());
  shared.gpu_ns = cell(gpu_ns);
  if (stacks_.is_wanted) add_stacks(call);
  if (!calls_.is_wanted) return shared;
  shared.name = calls_.text("name", call.function->name);
  shared.result = calls_.text("result", call.result.kind == Kind::null ? "" : ValueText(*call.process)(call.result));
  if (kernel && *kernel)
    shared.kernel = kernels_of_calls_.get(mix(reinterpret_cast<uintptr_t>(*kernel), batch_number_),
                                          [&] { return calls_.text("kernel", printable((*kernel)->signature)); });
  // Their structs would be nine tenths of the table.
  if (kernel) return shared;
  std::string arguments;
  JsonWriter json(arguments);
  write_arguments_json(json, call);
  shared.arguments = calls_.text("args", arguments);
  return shared;
}

Tables::Start Tables::start_of(Batch& batch, const Call& call, const Shared& shared) {
  const Process& process = *call.process;
  const uint64_t key =
      mix(reinterpret_cast<uintptr_t>(&process) + batch_number_ * UINT32_MAX, reinterpret_cast<uintptr_t>(&batch));
  const auto [name, host] = known_processes_.get(key, [&] {
    return std::array{batch.text("process", key_of_process(process)), batch.text("host", printable(process.host))};
  });
  return {name,
          host,
          process.rank ? Cell{*process.rank} : no_value,
          process.pid,
          call.tid,
          cell(call.seq),
          call.start_time(),
          call.duration(),
          shared.gpu_ns,
          shared.python_stack};
}

Cell Tables::stream_of(const Call& call) {
  uint64_t stream = 0;
  effects_.for_each(call, [&](const ResolvedEffect& effect) {
    if (effect.verb == Verb::queues) stream = effect.number(Operand::stream);
  });
  return cell(stream);
}

void Tables::add_launch(const Call& call, const Shared& shared) {
  const PythonStack* const stack = python_stacks_.of(call);
  const auto [line, is_new] = lines_.try_emplace(stack);
  if (const Origin origin = is_new && stack ? Origin::of(*stack) : Origin(); !origin.places.empty())
    line->second = {"", printable(origin.places.front().file), origin.places.front().line};
  const SourcePlace& place = line->second;
  bool is_added = false;
  effects_.for_each(call, [&](const ResolvedEffect& effect) {
    if (effect.verb != Verb::launches || is_added) return;
    is_added = true;
    const Kernel* const kernel = kernel_launched_by(effect, *call.process);
    const uint64_t key = mix(reinterpret_cast<uintptr_t>(kernel), batch_number_);
    const auto [signature, symbol] = known_kernels_.get(key, [&] {
      if (!kernel) return std::array{no_value, no_value};
      return std::array{launches_.text("kernel", printable(kernel->signature)),
                        launches_.text("symbol", printable(kernel->name))};
    });
    launches_.add_row(start_of(launches_, call, shared),
                      {signature, symbol, operand_of(effect, Operand::grid_x), operand_of(effect, Operand::grid_y),
                       operand_of(effect, Operand::grid_z), operand_of(effect, Operand::block_x),
                       operand_of(effect, Operand::block_y), operand_of(effect, Operand::block_z),
                       operand_of(effect, Operand::shared), cell(effect.number(Operand::stream)),
                       launches_.text("parameters", ValueText(*call.process)(parameters_of(effect))), shared.failed,
                       launches_.text("file", place.file), unless_zero(place.line)});
  });
}

void Tables::add_allocations(const Call& call, const Shared& shared) {
  effects_.for_each(call, [&](const ResolvedEffect& effect) {
    const bool frees = effect.verb == Verb::frees;
    if (!frees && effect.verb != Verb::allocates) return;
    const uint64_t bytes = capped_product(effect.number(Operand::size), effect.number(Operand::rows, 1));
    allocations_.add_row(
        start_of(allocations_, call, shared),
        {allocations_.text("name", call.function->name), allocations_.text("action", frees ? "free" : "allocate"),
         allocations_.text("kind", std::string(frees ? "" : effect.kind)), operand_of(effect, Operand::address),
         effect.has(Operand::size) ? cell(bytes) : no_value});
  });
}

void Tables::add_stacks(const Call& call) {
  Cell frame = 0;
  const auto add_frame = [&](const char* language, const char* tag, const SourcePlace& place,
                             const std::string& object) {
    const Start start = start_of(stacks_, call, {});
    stacks_.add_row(std::span(start).first(process_fields),
                    {stacks_.text("language", language), cell(call.tag(tag)), frame,
                     stacks_.text("function", printable(place.function)), stacks_.text("file", printable(place.file)),
                     unless_zero(place.line), stacks_.text("object", printable(object))});
    ++frame;
  };
  const PythonStack* const python = python_stacks_.of(call);
  if (python && listed_stacks_.insert(python).second)
    for (const PythonStack* part : {python, python->backward})
      for (const auto& [code, line] : part ? std::span(part->frames) : std::span<const PythonStack::Frame>())
        add_frame("python", python_tag, {code->name, code->file, line}, "");
  const Stack* const native = native_stacks_.of(call);
  if (!native || !listed_stacks_.insert(native).second) return;
  frame = 0;
  for (const Frame& each : native->frames) {
    const std::span<const SourcePlace> places = resolver_.resolve(each);
    const std::string object = each.object ? each.object->path : "";
    if (places.empty()) add_frame("native", stack_tag, {}, object);
    for (const SourcePlace& place : places) add_frame("native", stack_tag, place, object);
  }
}

}  // namespace cudump::tables
