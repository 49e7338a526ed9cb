#include "replay/whole/replayer.h"

#include <ranges>

#include "base/progress.h"
#include "base/text.h"
#include "formatters/render/stack_text.h"
#include "replay/whole/threads.h"

namespace cudump::replay {
namespace {

std::string difference_in(const Piece& recorded, std::string_view replayed) {
  if (!recorded.hash.empty()) return fmt::format("among {} at {:#x}", size_text(recorded.size), recorded.address);
  constexpr size_t word = 4;
  const size_t first = std::ranges::mismatch(recorded.bytes, replayed).in2 - replayed.begin();
  const size_t start = std::min(first / word * word, recorded.bytes.size());
  return fmt::format("at {:#x}: recorded {}, replayed {}", recorded.address + start,
                     hex_digits(std::string_view(recorded.bytes).substr(start, word)),
                     hex_digits(replayed.substr(start, word)));
}

}  // namespace

Replayer::Replayer(const Script& script, const Survey& survey, Options options)
    : script_(script),
      survey_(survey),
      options_(std::move(options)),
      world_(*script.process, survey, options_.relocates) {}

void Replayer::end(Ending::Kind kind, const std::string& what, CUresult result) {
  if (ending_) return;
  const std::string origin = StackFormat().origin_of(*call_).text();
  ending_ = {
      kind, call_->seq, result,
      fmt::format("{}, {}\n{}", name_of_call(*call_, deeds_.kernel), what, origin.empty() ? "" : "  " + origin + "\n")};
}

Deeds Replayer::deeds_with(const Call& recorded, CUresult result) {
  Call call = recorded;
  call.outcome = result == CUDA_SUCCESS ? Call::Outcome::succeeded : Call::Outcome::failed;
  call.result.bits = result;
  return Deeds::of(call, effects_);
}

bool Replayer::judge(CUresult result, CUresult expected) {
  if (result == expected && !(result != CUDA_SUCCESS && deeds_.is_fault())) return true;
  const std::string name = printable(driver_->name_of(result));
  if (deeds_with(*call_, result).is_fault())
    end(Ending::Kind::fault, fmt::format("finds that the GPU has faulted: {}", name), result);
  else
    end(Ending::Kind::other_result, fmt::format("gives {}, and gave {}", name, printable(driver_->name_of(expected))),
        result);
  return false;
}

bool Replayer::wait_for(CUstream stream) {
  const RelaxedCapture relaxed(*driver_);
  return judge(CUDUMP_ASK(*driver_, cuStreamSynchronize, stream), CUDA_SUCCESS);
}

bool Replayer::wait_for_all() { return judge(driver_->synchronise(), CUDA_SUCCESS); }

bool Replayer::is_capturing(CUstream stream) {
  auto status = CU_STREAM_CAPTURE_STATUS_NONE;
  if (open_captures_ > 0) CUDUMP_ASK(*driver_, cuStreamIsCapturing, stream, &status);
  return status != CU_STREAM_CAPTURE_STATUS_NONE;
}

void Replayer::settle() {
  for (Onlooker* onlooker : options_.onlookers) onlooker->settle(*this);
}

Result<> Replayer::give(const HostData& data) {
  for (const Piece& piece : data.given) {
    Result<std::string> bytes = script_.contents_of(piece);
    CUDUMP_TRY(bytes);
    world_.allocations().relocate_memory(*bytes);
    bytes->copy(world_.memory_at(piece.address), bytes->size());
  }
  return {};
}

void Replayer::compare(const HostData& data) {
  if (!options_.compares_data || data.returned.empty()) return;
  ++counts_.returning_calls;
  for (const Piece& piece : data.returned) {
    counts_.returned_bytes += piece.size;
    const std::string_view bytes(world_.memory_at(piece.address), piece.size);
    if (Piece::of(piece.address, bytes) == piece) continue;
    std::string as_recorded(bytes);
    world_.allocations().relocate_back(as_recorded);
    if (Piece::of(piece.address, as_recorded) != piece)
      return end(Ending::Kind::other_data, "returns other data to the host, " + difference_in(piece, as_recorded));
  }
}

Result<CUresult> Replayer::make_work(const Work& work) {
  const HostData* const data = script_.host_data_of(work.call);
  if (data && data->waited && !wait_for(work.stream)) return CUDA_SUCCESS;
  if (data && data->waited) CUDUMP_TRY(give(*data));
  for (Onlooker* onlooker : options_.onlookers) {
    const Result<> done = onlooker->before(*this, work);
    if (ending_) return CUDA_SUCCESS;
    if (!done && wait_for(work.stream)) return tl::unexpected(done.error());
  }
  if (const CUresult result = work.repeat()) return result;
  counts_.launches += deeds_.does_any({Verb::launches, Verb::launches_graph});
  for (Onlooker* onlooker : std::views::reverse(options_.onlookers)) {
    // An onlooker's own calls fail after a fault.
    if (const Result<> done = onlooker->after(*this, work); !done && wait_for(work.stream))
      return tl::unexpected(done.error());
  }
  if (data && (!data->waited || wait_for(work.stream))) compare(*data);
  return CUDA_SUCCESS;
}

Result<CUresult> Replayer::make(const Call& call, const Callee& callee, bool is_captured) {
  const auto recorded = static_cast<CUresult>(call.result.bits);
  world_.named = {};
  Arguments arguments(call, callee, world_);
  const World::Named& named = world_.named;
  // The driver knows imitated memory by other sizes and kinds, and a call that was refused has done nothing.
  const bool is_about_memory =
      deeds_.is_query || deeds_.does(Verb::makes_synchronous) || (call.failed() && !deeds_.is_fault());
  if (named.has_unknown_handle || (named.has_address && is_about_memory))
    return deeds_.is_fault() ? CUDA_SUCCESS : recorded;

  const auto [known, is_new] = functions_.try_emplace(callee.function);
  if (is_new) known->second = driver_->find(callee.function->name.c_str());
  void* const function = known->second;
  if (!function && !deeds_.is_query && call.succeeded())
    end(Ending::Kind::other_result, "is of a function that this driver lacks", Driver::lacks_function);
  if (!function) return recorded;

  const auto repeat = [&] { return static_cast<CUresult>(callee.shape->call(function, arguments.frame())); };
  if (is_captured || deeds_.does(Verb::adds_node)) graph_pointers_.insert(named.pointers.begin(), named.pointers.end());
  Result<CUresult> result;
  if (deeds_.is_work() && !is_captured && (call.succeeded() || deeds_.is_fault())) {
    Work work{call, deeds_, world_.stream(deeds_.stream), named.pointers, repeat};
    if (deeds_.does(Verb::launches_graph)) work.pointers.assign(graph_pointers_.begin(), graph_pointers_.end());
    result = make_work(work);
  } else {
    result = repeat();
    // The program went on only once it had seen the work end.
    while (*result == CUDA_ERROR_NOT_READY && deeds_.does(Verb::synchronises)) result = repeat();
  }
  if (result == CUDA_SUCCESS && call.succeeded()) {
    arguments.learn_outputs();
    world_.apply(deeds_, is_captured);
  }
  return result;
}

Result<> Replayer::perform(const Call& call) {
  const std::optional<Callee> callee = Callee::of(call);
  if (!callee || !call.finished()) return {};
  call_ = &call;
  deeds_ = Deeds::of(call, effects_);
  ++counts_.calls;
  if (deeds_.does_any({Verb::releases_primary, Verb::resets_primary}) ||
      (deeds_.destroyed && deeds_.destroyed->noun.ends_with("context")))
    settle();
  // A kernel may be waiting for this data.
  if (const HostData* const data = script_.host_data_of(call); data && !data->waited) CUDUMP_TRY(give(*data));
  CUstream stream = world_.stream(deeds_.stream);
  const bool is_captured = deeds_.does(Verb::queues) && is_capturing(stream);
  const bool may_imitate = !is_captured && !deeds_.does(Verb::adds_node) && (call.succeeded() || deeds_.is_fault());
  const std::optional<CUresult> imitated = may_imitate ? world_.imitate(*driver_, deeds_) : std::nullopt;
  Result<CUresult> result = imitated ? *imitated : make(call, *callee, is_captured);
  CUDUMP_TRY(result);
  // When a call learns of a fault is a matter of timing.
  if (deeds_.is_fault() && *result == CUDA_SUCCESS) result = driver_->synchronise();
  if (ending_ || !judge(*result, static_cast<CUresult>(call.result.bits))) return {};
  deeds_.count_captures(call, open_captures_);
  // The function may have told the program that it can go on.
  if (deeds_.does(Verb::calls_host) && deeds_.does(Verb::queues) && !is_captured && call.succeeded()) wait_for(stream);
  return {};
}

Result<Ending> Replayer::run() {
  CUDUMP_TRY(world_.prepare());
  CUDUMP_TRY(LoadedDriver::load(options_.driver).map([&](const LoadedDriver& loaded) { driver_ = loaded; }));
  const std::unique_ptr<CallSource> calls = script_.read();
  const Call* call = calls->next();
  Threads threads;
  Result<> done;
  while (call && done && !ending_) {
    const uint32_t thread = call->thread;
    uint64_t last = 0;
    threads.run(thread, [&] {
      for (; call && call->thread == thread && done && !ending_; call = calls->next()) {
        last = call->seq;
        done = perform(*call);
        if (counts_.calls % 1024 == 0) Progress::tell("replayed", counts_.calls, [&] { return survey_.calls; });
      }
    });
    if (const auto known = survey_.last_calls.find(thread); known != survey_.last_calls.end() && known->second == last)
      threads.end(thread);
  }
  CUDUMP_TRY(done);
  settle();
  if (ending_) return *ending_;
  const CUresult last = driver_->synchronise();
  const std::optional<KeptCall> wait = make_call(*script_.process, "cuCtxSynchronize", [](Encoder& /*out*/) {});
  if (last == CUDA_SUCCESS || (wait && deeds_with(*wait, last).does(Verb::lacks_context))) return Ending{};
  return Ending{.text = fmt::format("The GPU then reports {}, which no call was left to learn.\n",
                                    printable(driver_->name_of(last)))};
}

}  // namespace cudump::replay
