#include <fmt/ranges.h>

#include <algorithm>

#include "analysis/export/export.h"
#include "analysis/export/trace_events.h"
#include "analysis/memory/ledger.h"
#include "base/text.h"
#include "formatters/render/call_json.h"
#include "formatters/render/stack_text.h"
#include "trace/calls/aftermath.h"
#include "trace/calls/kernel.h"
#include "trace/read/gpu_work_reader.h"

namespace cudump {
namespace {

// Linux gives out no id this high.
constexpr uint64_t first_made_up_id = (1 << 22) + 1;
constexpr size_t most_lanes_in_stream = 16;

class Exporter {
 public:
  Exporter(Run& run, const TextSink& sink)
      : run_(run),
        sink_(sink),
        events_(sink.text, run.processes().empty() ? 0 : run.processes().front()->start_time()) {}

  bool add_calls(CallFilter& filter) {
    for (const auto source = run_.read_plain(); Call* call = source->next();) {
      if (filter.is_past(*call)) return true;
      Exported& process = exported(*call->process);
      const bool is_wanted = filter.accepts(*call);
      const bool changes_memory = process.ledger->observe(*call);
      if (changes_memory) count_memory(process, *call);
      if (is_wanted) {
        count_tensors(process, call->start_time());
        run_.formatters().apply(*call);
        add_call(process, *call);
      }
      if (!sink_.goes_on()) return false;
    }
    for (auto& [source, process] : processes_) {
      process.ledger->finish();
      count_tensors(process, source->start_time() + process.ledger->now().time);
    }
    return true;
  }

  void add_pauses(const Process& source) {
    for (const auto& [from, to] : Pause::all_of(source)) {
      const Track track{exported(source).pid, next_id_};
      ++next_id_;
      events_.name_thread(track, "cudump hold");
      events_.add('X', track, from, "held", "pause").duration(std::max<int64_t>(to - from, 0));
    }
  }

  uint64_t add_gpu_work(const Process& source) {
    uint64_t count = 0;
    GpuWorkReader reader(run_, source);
    for (; const GpuWork* work = sink_.goes_on() ? reader.next() : nullptr; ++count) {
      Exported& process = exported(source);
      const Track track = stream_track(process, *work);
      const bool is_kernel = work->type == GpuWork::Type::kernel;
      const std::string_view kind = is_kernel ? "kernel" : work->type == GpuWork::Type::copy ? "copy" : "memset";
      const std::string name = is_kernel                                  ? signature_of(work->name)
                               : work->name.empty() || work->name == kind ? std::string(kind)
                                                                          : fmt::format("{} {}", kind, work->name);
      events_.add('X', track, work->start, name, kind).duration(work->end - work->start);
      if (work->work != 0) events_.flow("flow_in", process.pid, work->work);
      JsonWriter& json = events_.json();
      json.key("args").open('{');
      json.fields("device", work->device, "context", work->context, "stream", work->stream);
      if (!is_kernel) json.fields("bytes", work->bytes);
      json.close('}');
    }
    return count;
  }

  void finish() { events_.finish(); }

 private:
  struct Lane {
    Track track;
    int64_t start, end;  // of its latest slice
  };
  struct Exported {
    uint64_t pid = 0;
    std::unique_ptr<memory::Ledger> ledger;
    std::map<int, uint64_t> counted_tensor_bytes;  // by device
    std::set<uint32_t> threads;
    std::map<uint32_t, uint64_t> device_pids;
    std::map<std::pair<uint32_t, uint32_t>, std::vector<Lane>> streams;  // by device and stream
  };

  Exported& exported(const Process& source) {
    Exported& process = processes_[&source];
    if (process.pid != 0) return process;
    process.ledger = std::make_unique<memory::Ledger>(run_, source, stacks_);
    // After an exec, or on another host, a pid comes again.
    process.pid = source.pid != 0 && pids_.insert(source.pid).second ? source.pid : next_id_++;
    constexpr size_t longest = 80;
    const std::string program =
        source.command.empty() ? "" : source.command[0].substr(source.command[0].rfind('/') + 1);
    const auto arguments = std::span(source.command).subspan(std::min<size_t>(source.command.size(), 1));
    const std::string place = source.rank ? fmt::format("rank {} on {}: ", *source.rank, source.host) : "";
    events_.name_process(process.pid,
                         fmt::format("{}{} {}", place, program, fmt::join(arguments, " ")).substr(0, longest));
    return process;
  }

  void count_memory(Exported& process, const Call& call) {
    for (const auto& [device, held] : process.ledger->devices()) {
      const std::string name =
          device == model::unknown_device ? "device memory" : fmt::format("device {} memory", device);
      events_.add('C', {process.pid, process.pid}, call.start_time(), name, "memory");
      events_.json().key("args").object("bytes", held.blocks.live());
    }
  }

  // Only at the calls that are drawn, so that a part of a long run stays small.
  void count_tensors(Exported& process, int64_t time) {
    for (const auto& [device, held] : process.ledger->devices()) {
      const uint64_t bytes = held.tensors.tally().live();
      if (bytes == process.counted_tensor_bytes[device]) continue;
      process.counted_tensor_bytes[device] = bytes;
      events_.add('C', {process.pid, process.pid}, time, fmt::format("device {} tensors", device), "memory");
      events_.json().key("args").object("bytes", bytes);
    }
  }

  void add_call(Exported& process, const Call& call) {
    const Track track{process.pid, process.pid == call.process->pid
                                       ? call.tid
                                       : call.tid + (process.pid - first_made_up_id + 1) * first_made_up_id};
    if (process.threads.insert(call.tid).second)
      events_.name_thread(track, call.tid == call.process->pid ? "main thread" : "thread");
    if (add_annotation(track, call)) return;
    // A slice that only begins is drawn as one that did not end.
    events_.add(call.finished() ? 'X' : 'B', track, call.start_time(), call.function->name, call.function->api);
    if (call.finished()) events_.duration(call.duration());
    if (const uint64_t work = call.tag(work_tag)) events_.flow("flow_out", process.pid, work);
    JsonWriter& json = events_.json();
    json.key("args").open('{');
    write_arguments_json(json.key("arguments"), call);
    write_value_json(json.key("result"), call.result, *call.process);
    json.fields("seq", call.seq);
    if (const Origin origin = stacks_.origin_of(call)) json.fields("line", origin.text());
    json.close('}');
  }

  // A range is drawn by its name, in place of the calls that bound it.
  bool add_annotation(Track track, const Call& call) {
    bool added = false;
    effects_.for_each(call, [&](const ResolvedEffect& effect) {
      constexpr std::array<std::pair<Verb, char>, 5> phases{{{Verb::opens_range, 'B'},
                                                             {Verb::closes_range, 'E'},
                                                             {Verb::marks, 'i'},
                                                             {Verb::starts_span, 'b'},
                                                             {Verb::ends_span, 'e'}}};
      const auto* phase = std::ranges::find(phases, effect.verb, &std::pair<Verb, char>::first);
      if (phase == phases.end()) return;
      added = true;
      std::string name(effect[Operand::name].body);
      const std::pair span{track.pid, effect.number(Operand::key)};
      if (effect.verb == Verb::starts_span) spans_[span] = name;
      if (effect.verb == Verb::ends_span) {
        auto started = spans_.extract(span);
        if (!started) return;
        name = std::move(started.mapped());
      }
      events_.add(phase->second, track, call.start_time(), name, call.function->api);
      if (effect.has(Operand::key)) events_.json().key("id2").object("local", fmt::format("{:#x}", span.second));
      if (effect.verb == Verb::marks) events_.json().fields("s", "t");
    });
    return added;
  }

  // Slices on one track must not overlap, and a stream's kernels can.
  Track stream_track(Exported& process, const GpuWork& work) {
    const auto [device, is_new] = process.device_pids.try_emplace(work.device, next_id_);
    if (is_new) events_.name_process(next_id_++, fmt::format("GPU {} of process {}", work.device, process.pid));
    std::vector<Lane>& lanes = process.streams[{work.device, work.stream}];
    auto lane =
        std::ranges::find_if(lanes, [&](const Lane& used) { return work.start >= used.end || work.end <= used.start; });
    if (lane == lanes.end() && lanes.size() == most_lanes_in_stream) lane = lanes.begin();
    if (lane == lanes.end()) {
      lane = lanes.insert(lane, {{device->second, next_id_++}, 0, 0});
      events_.name_thread(lane->track,
                          fmt::format("stream {}{}", work.stream, lanes.size() == 1 ? "" : ", overlapping"));
    }
    *lane = {lane->track, work.start, work.end};
    return lane->track;
  }

  const std::string& signature_of(std::string_view name) {
    const auto [entry, is_new] = signatures_.try_emplace(std::string(name));
    if (is_new) entry->second = kernel_signature(entry->first);
    return entry->second;
  }

  Run& run_;
  const TextSink& sink_;
  TraceEvents events_;
  EffectReader effects_;
  StackFormat stacks_;
  std::map<const Process*, Exported> processes_;
  std::set<uint32_t> pids_;
  std::map<std::pair<uint64_t, uint64_t>, std::string> spans_;  // that are open, by process and id
  std::unordered_map<std::string, std::string> signatures_;
  uint64_t next_id_ = first_made_up_id;
};

}  // namespace

uint64_t export_perfetto(Run& run, CallFilter& filter, const TextSink& sink) {
  Exporter exporter(run, sink);
  uint64_t timed = 0;
  if (exporter.add_calls(filter))
    for (const Process* process : run.processes()) timed += exporter.add_gpu_work(*process);
  for (const Process* process : run.processes()) exporter.add_pauses(*process);
  exporter.finish();
  return timed;
}

}  // namespace cudump
