// Lack of memory: what held it when the driver, or the allocator of tensors, refused a request.
#include <algorithm>

#include "analysis/check/explain/explain.h"
#include "analysis/memory/ledger.h"
#include "analysis/memory/report/tensor_report.h"
#include "analysis/why/inquiry.h"
#include "base/sorting.h"
#include "base/text.h"

namespace cudump::why {
namespace {

std::string shortage_summary(const memory::Request& request, std::string_view where) {
  const std::string size = request.bytes == 0 ? "" : fmt::format(", at a request for {}", size_text(request.bytes));
  return fmt::format("{} ran out{}{}.", request.is_on_host ? "Pinned host memory" : "GPU memory", where, size);
}

std::vector<Answer::Holder> holders_of(const memory::Ledger& ledger, int device) {
  std::map<std::string_view, Answer::Holder> by_place;
  for (const auto& [number, held] : ledger.devices()) {
    if (number != device && device != model::unknown_device) continue;
    for (const memory::Holding& holding : held.blocks.tally().now().lines) {
      const std::string& place = ledger.lines()[holding.line].place;
      Answer::Holder& holder = by_place.try_emplace(place, Answer::Holder{place}).first->second;
      holder.bytes = capped_sum(holder.bytes, holding.bytes);
      holder.blocks += holding.count;
    }
  }
  std::vector<Answer::Holder> holders;
  holders.reserve(by_place.size());
  for (auto& [place, holder] : by_place) holders.push_back(std::move(holder));
  sort_stably(holders, std::greater(), &Answer::Holder::bytes);
  return holders;
}

uint64_t bytes_of(const std::vector<Answer::Holder>& holders) {
  uint64_t bytes = 0;
  for (const Answer::Holder& holder : holders) bytes = capped_sum(bytes, holder.bytes);
  return bytes;
}

void tell_of_blocks(Answer& answer, int device_number) {
  const std::string device = device_number < 0 ? "the device" : fmt::format("device {}", device_number);
  if (answer.holders.empty()) {
    answer.details.push_back(fmt::format("It held no memory on {}. Other processes may.", device));
    return;
  }
  answer.details.push_back(
      fmt::format("It held {} on {}, from these allocations:", size_text(bytes_of(answer.holders)), device));
  if (!answer.process->definitions(python_stack_definition).empty())
    answer.afterwards.emplace_back(
        "A framework's allocator keeps blocks for reuse, so a line is where a block was first needed, not what is in "
        "it now.");
}

// Less than this share of the memory is not why it ran out.
bool is_much(uint64_t part, uint64_t whole) { return part != 0 && part >= whole / 10; }

uint64_t gain_still_held(const memory::Growth& growth, const memory::Holdings& alive) {
  uint64_t bytes = 0;
  for (const memory::Holding& holding : alive.lines)
    if (const memory::Growth::OfLine* gain = growth.of_line(holding.line))
      bytes += std::min(gain->bytes, holding.bytes);
  return bytes;
}

void tell_of_growth(Answer& answer, const memory::Growth& growth) {
  const std::string loop_line = memory::loop_line_text(growth);
  const std::string under = growth.loop_line ? " under " + loop_line : "";
  answer.details.push_back(fmt::format("Tensors pile up{}: {}.", under, memory::growth_text(growth)));
  answer.afterwards.emplace_back("If these rounds are a model's layers or parameters, then one step is too large.");
  answer.next = fmt::format(
      "If they are steps, look for what keeps {}. In PyTorch, a result that is not detached keeps the tensors that it "
      "was computed from.",
      growth.loop_line ? "the results of " + growth.loop_line.brief() : "these tensors");
}

void tell_of_fragments(Answer& answer, const memory::Refusal& refusal, bool maps_tensors) {
  answer.afterwards.push_back(fmt::format(
      "The reserved memory is fragmented: {} of it is unused, which is enough for the request, but it lies between "
      "live tensors or is kept for other streams or graphs.",
      size_text(refusal.unused())));
  if (!maps_tensors && answer.next.empty())
    answer.next = "In PyTorch, PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True leaves fewer gaps.";
}

void tell_of_tensors(Answer& answer, Run& run, memory::Ledger& ledger, int device, const memory::Refusal& refusal) {
  const memory::GrowthQuery query{.device = device, .until_ticks = refusal.ticks, .ends_in_refusal = true};
  const std::optional<memory::Growth> growth = memory::find_growth(run, *answer.process, ledger.lines(), query);
  const bool piles_up = growth && is_much(gain_still_held(*growth, refusal.alive), refusal.alive.bytes);
  if (piles_up) tell_of_growth(answer, *growth);
  answer.details.push_back(fmt::format("On device {} it held {}{}", device, memory::moment_text(refusal),
                                       refusal.alive.lines.empty() ? "." : ":"));
  answer.tensor_rows = memory::holding_rows(refusal.alive, ledger.lines(), piles_up ? &*growth : nullptr);

  const bool maps_tensors = ledger.devices().at(device).maps_tensors;
  if (refusal.unused() >= refusal.asked && is_much(refusal.unused(), refusal.reserved))
    tell_of_fragments(answer, refusal, maps_tensors);
  const uint64_t held = bytes_of(answer.holders);
  const uint64_t besides = held - std::min(held, refusal.reserved);
  // An allocator that maps holds the first pieces of the request itself.
  if (!maps_tensors && is_much(besides, held))
    answer.afterwards.push_back(
        fmt::format("Besides, it held {} in allocations with no tensors. --json gives their lines, among the holders.",
                    size_text(besides)));

  JsonWriter json(answer.tensors_json, JsonWriter::Style::spaced);
  json.open('{');
  json.fields("device", device);
  memory::write_refusal(json.key("out_of_memory"), refusal, ledger.lines());
  memory::write_growth(json.key("growth"), growth, ledger.lines());
  json.close('}');
}

bool has_failed(const Process& process) {
  const check::End end = check::End::of(process);
  return !end.is_running && (end.seen ? end.seen->status != 0 || end.seen->signal != 0 : !process.exited);
}

std::optional<TimedTensorEvent> last_tensor_refusal(Run& run, const Process& process) {
  std::optional<TimedTensorEvent> last;
  for (TensorReader reader(run, process); reader.has_event_until(UINT64_MAX);) {
    const TimedTensorEvent event = reader.take();
    if (event.kind == TensorEvent::Kind::refused) last = event;
  }
  return last;
}

// Of the tensor that a failed call was for, or 0. An allocator that maps asks the driver for it piece by piece.
uint64_t size_refused_after(Run& run, const Call& call) {
  for (TensorReader reader(run, *call.process); reader.has_event_until(UINT64_MAX);) {
    const TimedTensorEvent event = reader.take();
    if (event.ticks < call.start_ticks || event.kind == TensorEvent::Kind::freed) continue;
    return event.kind == TensorEvent::Kind::refused ? event.size : 0;
  }
  return 0;
}

}  // namespace

std::optional<Answer> Inquiry::driver_shortage_answer(const Process& process, uint64_t seq) {
  const std::unique_ptr<CallSource> source = run.read();
  const Call* const refused = source->skip_to(seq);
  if (!refused || !EffectReader().has(*refused, Verb::lacks_memory)) return std::nullopt;
  memory::Ledger ledger(run, process, stacks);
  check::read_again(run, process, seq - 1, [&](const Call& earlier) { ledger.observe(earlier); });
  ledger.observe(*refused);
  memory::Request request = ledger.request_of(*refused);
  request.bytes = std::max(request.bytes, size_refused_after(run, *refused));

  Answer answer{.cause = "out-of-memory", .process = &process, .seq = seq};
  answer.summary = shortage_summary(request, in_process(process));
  answer.details.push_back(fmt::format("The request was {}.", call_text(seq)));
  if (request.is_on_host) return answer;
  if (const uint64_t kept = ledger.kept_in_pools(request.device); kept != 0)
    answer.afterwards.push_back(
        fmt::format("Besides, its stream-ordered pools keep up to {} that it has freed: see their release threshold.",
                    size_text(kept)));
  answer.holders = holders_of(ledger, request.device);
  const auto device = ledger.devices().find(request.device);
  if (device != ledger.devices().end() && device->second.tensors.is_used())
    tell_of_tensors(answer, run, ledger, request.device,
                    {device->second.tensors.now(ledger.now()), refused->start_ticks, request.bytes});
  else
    tell_of_blocks(answer, request.device);
  return answer;
}

std::optional<Answer> Inquiry::allocator_shortage_answer() {
  for (const Process* process : run.processes()) {
    if (!has_tensors(*process) || !has_failed(*process)) continue;
    const std::optional<TimedTensorEvent> event = last_tensor_refusal(run, *process);
    if (!event) continue;
    memory::Ledger ledger(run, *process, stacks);
    check::read_again(run, *process, UINT64_MAX, [&](const Call& call) { ledger.observe(call); });
    ledger.finish();
    const memory::Refusal refusal = *ledger.devices().at(event->device).tensors.last_refusal();
    if (refusal.is_followed_by_work) continue;

    Answer answer{.cause = "out-of-memory", .process = process};
    answer.summary = shortage_summary({.bytes = refusal.asked}, in_process(*process));
    answer.details.push_back(fmt::format("The request was for a tensor {}.", ledger.lines()[*refusal.line].place));
    answer.afterwards.emplace_back(
        "The allocator itself refused it. It may have a limit of its own, as PyTorch's "
        "set_per_process_memory_fraction sets.");
    tell_of_tensors(answer, run, ledger, event->device, refusal);
    return answer;
  }
  return std::nullopt;
}

}  // namespace cudump::why
