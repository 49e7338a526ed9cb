// cudump show: the calls of a trace.
#include "analysis/calls/brief.h"
#include "analysis/calls/memo.h"
#include "analysis/calls/symbolic.h"
#include "analysis/fold/fold.h"
#include "analysis/memory/tensor_log.h"
#include "analysis/stacks/resolver.h"
#include "analysis/stats/gpu_report.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/filter_options.h"
#include "cli/output.h"
#include "cli/pager.h"
#include "cli/terminal.h"
#include "cli/trace_input.h"
#include "formatters/render/call_json.h"
#include "formatters/render/call_text.h"
#include "trace/read/run.h"

namespace cudump {
namespace {

struct ShowSettings {
  TraceInput trace;
  std::string columns;
  FilterOptions filter;
  int64_t frames = INT64_MAX, tail = INT64_MAX;
  bool json = false, about = false, full = false, symbolic = false, fold = false, follow = false;
  bool brief = false, all = false, tensors = false;
};

class Printer {
 public:
  Printer(const ShowSettings& settings, Run& run, Columns columns, Output& output)
      : settings_(settings),
        format_(columns, settings.full),
        formatters_(run.formatters()),
        output_(output),
        gpu_(run) {}

  // A call that is not shown may make the objects of one that is.
  bool needs_every_call() const { return settings_.symbolic || settings_.fold || settings_.brief; }
  // The brief log names only the objects of its own calls, and those that calls make.
  bool needs(const Call& hidden) const {
    return settings_.brief ? hidden.function->may_change_objects : needs_every_call();
  }

  // For a call that is shown. True if its outline was enough.
  bool add_repeat(const Call& call) {
    const KnownFold* const earlier = settings_.fold ? folded_calls_.find(repeat_key(call)) : nullptr;
    if (!earlier || objects_of(call).memory_changes() > earlier->last_memory_change) return false;
    folder_.add_again(call, earlier->call);
    make_room();
    return true;
  }

  void add(Call& call, bool shown) {
    const uint64_t key_before = settings_.fold ? repeat_key(call) : 0;
    ObjectTracker* objects = needs_every_call() ? &objects_of(call) : nullptr;
    const ObjectId last_before = objects ? objects->last() : 0;
    const uint64_t upsets_before = objects ? objects->changes() + objects->unsettled_uses() : 0;
    if (objects) objects->observe(call, effects_);
    // Handles that no call made are numbered as they turn up, which must not depend on the filter.
    if (settings_.symbolic && !shown) symbols_.apply(call, *objects);
    if (!shown) return;
    formatters_.apply(call);
    if (!settings_.fold) return render(output_.text(), call, objects);
    const FoldKey& key = fold_keys_.key_of(call, *objects, last_before);
    line_.clear();
    render(line_, call, objects);
    auto folded = folder_.add(call, key, line_.substr(0, line_.size() - 1));
    const bool can_repeat = objects->changes() + objects->unsettled_uses() == upsets_before;
    const uint64_t last_memory_change = key.depends_on_memory ? objects->memory_changes() : UINT64_MAX;
    if (can_repeat) folded_calls_.place(key_before) = {std::move(folded), last_memory_change};
    make_room();
  }

  Columns& columns() { return format_.columns(); }

  void print_problems() {
    for (const std::string& problem : resolver_.take_problems()) print_notice(problem);
  }

  void finish() {
    while (!folder_.empty() && output_.flush_if_full()) print_oldest();
  }

 private:
  struct KnownFold {
    std::shared_ptr<const FoldedCall> call;
    uint64_t last_memory_change;  // with which it reads the same
  };

  void render(std::string& out, Call& call, ObjectTracker* objects) {
    const auto python =
        settings_.frames == INT64_MAX ? StackFormat::Python::beside_native : StackFormat::Python::always;
    if (settings_.symbolic && !settings_.brief) symbols_.apply(call, *objects);
    // A folded line stands for many calls.
    static const std::vector<GpuWork> no_work;
    const std::vector<GpuWork>& work = settings_.fold ? no_work : gpu_.work_of(call);
    if (settings_.json) {
      JsonWriter json(out);
      json.open('{');
      write_call_fields(json, call);
      if (!work.empty()) json.fields("gpu", work);
      stacks_.write_fields(json, call, python);
      json.close('}');
      out += '\n';
    } else if (settings_.brief) {
      if (!settings_.fold) out += fmt::format("{:>6}  ", call.seq);
      format_.append_start(out, call);
      const size_t start = out.size();
      brief_.append(out, call, *objects, stacks_.origin_of(call));
      out.insert(out.find('\n', start), gpu_text(work));
      if (python == StackFormat::Python::always) stacks_.append_text(out, call, size_t{4} * call.depth + 8, python);
    } else {
      format_.append(out, call);
      out.insert(out.size() - 1, gpu_text(work));
      stacks_.append_text(out, call, size_t{4} * call.depth, python);
    }
  }

  ObjectTracker& objects_of(const Call& call) {
    if (call.process != last_process_) last_objects_ = &objects_[call.process];
    last_process_ = call.process;
    return *last_objects_;
  }

  // Equal for calls that read the same.
  uint64_t repeat_key(const Call& call) {
    if (settings_.json || format_.columns().time) return 0;
    const uint64_t state = mix(objects_of(call).settled_changes(), format_.threaded_processes());
    return key_of(call.body, mix(state, uint64_t{call.thread} << 32 | call.depth));
  }

  void make_room() {
    while (folder_.is_full()) print_oldest();
  }

  void print_oldest() {
    const Folded item = folder_.take();
    if (settings_.json)
      output_.text() += json_line(item);
    else
      append_folded(output_.text(), item);
  }

  const ShowSettings& settings_;
  LineFormat format_;
  UserFormatters& formatters_;
  Output& output_;
  GpuJoin gpu_;
  EffectReader effects_;
  std::unordered_map<const Process*, ObjectTracker> objects_;
  const Process* last_process_ = nullptr;
  ObjectTracker* last_objects_ = nullptr;
  SymbolicValues symbols_;
  BriefFormat brief_{wants_color(STDOUT_FILENO)};
  Resolver resolver_;
  StackFormat stacks_ = resolver_.format(static_cast<size_t>(settings_.frames));
  FoldKeys fold_keys_;
  Folder folder_;
  Memo<KnownFold> folded_calls_;
  std::string line_;
};

// On a terminal the log is brief, unless an option asks for what the brief one lacks.
Result<ShowSettings> with_form_chosen(ShowSettings settings) {
  const bool needs_all = settings.all || settings.json || settings.full;
  if (settings.brief && needs_all) return fail("--brief cannot go with --all, --json or --full");
  settings.brief |= is_terminal(STDOUT_FILENO) && !needs_all;
  settings.filter.brief = settings.brief && settings.filter.only.empty();
  settings.filter.with_makers = settings.fold;  // or rounds that each make their own event would differ
  return settings;
}

Result<> check_tensors_option(const ShowSettings& settings) {
  if (!settings.tensors) return {};
  if (settings.fold || settings.follow || settings.about)
    return fail("--tensors cannot go with --fold, --follow or --about");
  if (!settings.filter.threads.empty()) return fail("--tensors cannot go with --thread, as tensors have no thread");
  return {};
}

// Null unless tensors are asked for.
std::unique_ptr<memory::TensorLog> open_tensor_log(const ShowSettings& settings, Run& run, const CallFilter& filter,
                                                   Columns columns, Output& output) {
  if (!settings.tensors) return nullptr;
  if (!has_tensors(run)) print_notice("this trace has no tensors");
  using Form = memory::TensorLog::Form;
  Form form = settings.symbolic ? Form::symbolic : Form::full;
  if (settings.brief) form = Form::brief;
  if (settings.json) form = Form::json;
  return std::make_unique<memory::TensorLog>(run, filter, form, columns, [&output](std::string_view line) {
    output.text() += line;
    output.flush_if_full();
  });
}

Result<int> show(const ShowSettings& settings) {
  CUDUMP_TRY(check_tensors_option(settings));
  if (settings.follow && settings.fold) return fail("--fold holds lines back, so it cannot go with --follow");
  if (settings.frames < 0) return fail("--frames takes a count from 0, not {}", settings.frames);
  if (settings.tail < 0) return fail("--tail takes a count from 0, not {}", settings.tail);
  auto columns = Columns::parse(settings.columns);
  if (!columns) return tl::unexpected(columns.error());
  auto filter = CallFilter::parse(settings.filter);
  if (!filter) return tl::unexpected(filter.error());
  const auto trace = settings.trace.open(settings.follow);
  if (!trace) return tl::unexpected(trace.error());
  UserFormatters& formatters = (*trace)->formatters();
  columns->distinguish((*trace)->processes());

  NoticePrinter notices(**trace);
  notices.print_new();
  const Pager pager(is_terminal(STDOUT_FILENO) && !settings.follow);
  Output output(pager.descriptor());
  if (settings.about) {
    for (const Process* process : (*trace)->processes()) output.text() += json_line(*process);
    return output.finish();
  }
  Printer printer(settings, **trace, *columns, output);
  const bool is_filtered = filter->is_active();
  if (settings.tail != INT64_MAX) filter->keep_last(settings.tail, **trace, settings.follow);
  const auto tensors = open_tensor_log(settings, **trace, *filter, *columns, output);
  const auto source = (*trace)->read_plain();
  if (!printer.needs_every_call()) filter->seek_start(*source);
  bool any_shown = false;
  uint64_t hidden = 0;
  // True when following and more may come.
  const auto wait_for_more = [&] {
    if (!settings.follow || !output.flush()) return false;
    notices.print_new();
    printer.print_problems();
    if (!output.wait_while_open(std::chrono::milliseconds(50)) || !source->poll()) return false;
    printer.columns().distinguish((*trace)->processes());
    return true;
  };
  while (output.flush_if_full()) {
    Call* call = source->next_outline();
    if (!call && wait_for_more()) continue;
    if (!call && tensors) tensors->add_rest();
    if (!call || filter->is_past(*call)) break;
    if (tensors) tensors->add_before(*call);
    const bool is_decoded = filter->needs_values(*call);
    if (is_decoded && !source->add_values(*call)) continue;
    const bool shown = filter->accepts(*call);
    any_shown |= shown;
    hidden += !shown;
    if (!shown && !printer.needs(*call)) {
      if (!settings.brief) filter->seek_next(*source);
      continue;
    }
    if (shown && printer.add_repeat(*call)) continue;
    if (is_decoded || source->add_values(*call)) printer.add(*call, shown);
  }
  printer.finish();
  if (settings.filter.brief && hidden != 0)
    output.text() += fmt::format("{} not shown. --all gives every call.\n", counted(hidden, "call is", "calls are"));
  if (output.flush()) {
    notices.print_new();
    printer.print_problems();
    if (!filter->is_active())
      formatters.report_unused();
    else if (is_filtered && !any_shown && !settings.filter.brief)
      print_notice(nothing_passes);
    notices.print_new();
  }
  return output.finish();
}

}  // namespace

Command show_command() {
  const auto settings = std::make_shared<ShowSettings>();
  return settings->trace.added_to(
      {.name = "show",
       .summary = "Print the calls of a trace",
       .example = "cudump show trace --fold --symbolic --skip 'cuCtx*'",
       .options = with_filter_options(
           settings->filter,
           {{"--brief", &settings->brief,
             "Only work, waits, allocations and failures, in short; the default on a terminal"},
            {"--all", &settings->all, "Every call with all its arguments; the default in a pipe"},
            {"--json", &settings->json, "One JSON object for each call"},
            {"--about", &settings->about, "No calls: a JSON object for each process, with its command and set-up"},
            {"--columns", &settings->columns, "Any of process, thread, time, rank and host, with commas", "LIST"},
            settings->trace.formatters_option(),
            {"--frames", &settings->frames, "Print up to this many frames of each stack, Python's too; 0 hides stacks",
             "N"},
            {"--full", &settings->full, "Do not shorten long runs of bytes"},
            {"--symbolic", &settings->symbolic, "Name handles and addresses: stream#2, mem#5+0x100"},
            {"--tail", &settings->tail, "Print only the last N of the chosen calls", "N"},
            {"--tensors", &settings->tensors, "Also the births and deaths of tensors, between the calls"},
            {"--follow", &settings->follow, "Keep printing until the traced processes have ended"},
            {"--fold", &settings->fold, "Print a repeated sequence once, with its count"}}),
       .run = [settings] { return with_form_chosen(*settings).and_then(show); }});
}

}  // namespace cudump
