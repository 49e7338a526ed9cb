// cudump show: the calls of a trace.
#include "analysis/calls/symbolic.h"
#include "analysis/fold/fold.h"
#include "analysis/stacks/resolver.h"
#include "analysis/stats/gpu_report.h"
#include "cli/command.h"
#include "cli/filter_options.h"
#include "cli/output.h"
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
  int64_t frames = INT64_MAX;
  bool json = false, about = false, full = false, symbolic = false, fold = false, follow = false;
};

class Printer {
 public:
  Printer(const ShowSettings& settings, Run& run, Columns columns, Output& output)
      : settings_(settings),
        format_(columns, settings.full),
        formatters_(run.formatters()),
        output_(output),
        gpu_(run) {}

  // Takes every call, since one that is not shown may make the objects of one that is.
  void add(Call& call, bool shown) {
    ObjectTracker* objects = settings_.symbolic || settings_.fold ? &objects_[call.process] : nullptr;
    const ObjectId last_before = objects ? objects->last() : 0;
    if (objects) objects->observe(call, effects_);
    // Handles that no call made are numbered as they turn up, which must not depend on the filter.
    if (settings_.symbolic && !shown) symbols_.apply(call, *objects);
    if (!shown) return;
    formatters_.apply(call);
    if (!settings_.fold) return render(output_.text(), call, objects);
    const FoldKey key = fold_keys_.key_of(call, *objects, last_before);
    line_.clear();
    render(line_, call, objects);
    folder_.add(call, key, line_.substr(0, line_.size() - 1));
    while (folder_.is_full()) print_oldest();
  }

  Columns& columns() { return format_.columns(); }

  void print_problems() {
    for (const std::string& problem : resolver_.take_problems()) print_notice(problem);
  }

  void finish() {
    while (!folder_.empty() && output_.flush_if_full()) print_oldest();
  }

 private:
  void render(std::string& out, Call& call, ObjectTracker* objects) {
    if (settings_.symbolic) symbols_.apply(call, *objects);
    // A folded line stands for many calls.
    static const std::vector<GpuWork> no_work;
    const std::vector<GpuWork>& work = settings_.fold ? no_work : gpu_.work_of(call);
    if (settings_.json) {
      JsonWriter json(out);
      json.open('{');
      write_call_fields(json, call);
      if (!work.empty()) json.fields("gpu", work);
      stacks_.write_fields(json, call);
      json.close('}');
      out += '\n';
    } else {
      format_.append(out, call);
      out.insert(out.size() - 1, gpu_text(work));
      stacks_.append_text(out, call, size_t{4} * call.depth);
    }
  }

  void print_oldest() {
    const Folded item = folder_.take();
    output_.text() += settings_.json ? json_line(item) : folded_text(item);
  }

  const ShowSettings& settings_;
  LineFormat format_;
  UserFormatters& formatters_;
  Output& output_;
  GpuJoin gpu_;
  EffectReader effects_;
  std::unordered_map<const Process*, ObjectTracker> objects_;
  SymbolicValues symbols_;
  Resolver resolver_;
  StackFormat stacks_ = resolver_.format(static_cast<size_t>(settings_.frames));
  FoldKeys fold_keys_;
  Folder folder_;
  std::string line_;
};

Result<int> show(const ShowSettings& settings) {
  if (settings.follow && settings.fold) return fail("--fold holds lines back, so it cannot go with --follow");
  if (settings.frames < 0) return fail("--frames takes a count from 0, not {}", settings.frames);
  auto columns = Columns::parse(settings.columns);
  if (!columns) return tl::unexpected(columns.error());
  auto filter = CallFilter::parse(settings.filter);
  if (!filter) return tl::unexpected(filter.error());
  const auto trace = settings.trace.open(settings.follow);
  if (!trace) return tl::unexpected(trace.error());
  UserFormatters& formatters = (*trace)->formatters();
  columns->distinguish((*trace)->processes());

  Output output;
  NoticePrinter notices(**trace);
  notices.print_new();
  if (settings.about) {
    for (const Process* process : (*trace)->processes()) output.text() += json_line(*process);
    return output.finish();
  }
  Printer printer(settings, **trace, *columns, output);
  const auto source = (*trace)->read_plain();
  bool any_shown = false;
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
    Call* call = source->next();
    if (!call && wait_for_more()) continue;
    if (!call || filter->is_past(*call)) break;
    const bool shown = filter->accepts(*call);
    any_shown |= shown;
    printer.add(*call, shown);
  }
  printer.finish();
  if (output.flush()) {
    notices.print_new();
    printer.print_problems();
    if (!filter->is_active())
      formatters.report_unused();
    else if (!any_shown)
      print_notice(nothing_passes);
    for (const std::string& problem : formatters.take_problems()) print_notice(problem);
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
           {{"--json", &settings->json, "One JSON object for each call"},
            {"--about", &settings->about, "No calls: a JSON object for each process, with its command and set-up"},
            {"--columns", &settings->columns, "Any of process, thread, time, rank and host, with commas", "LIST"},
            settings->trace.formatters_option(),
            {"--frames", &settings->frames, "Print at most this many frames of each stack; 0 hides stacks", "N"},
            {"--full", &settings->full, "Do not shorten long runs of bytes"},
            {"--symbolic", &settings->symbolic, "Name handles and addresses: stream#2, mem#5+0x100"},
            {"--follow", &settings->follow, "Keep printing until the traced processes have ended"},
            {"--fold", &settings->fold, "Print a repeated sequence once, with its count"}}),
       .run = [settings] { return show(*settings); }});
}

}  // namespace cudump
