#include "replay/whole/survey.h"

#include <set>

#include "analysis/check/explain/explain.h"
#include "base/text.h"
#include "formatters/render/short_text.h"
#include "modules/format.h"
#include "replay/calls/deeds.h"
#include "replay/calls/mentions.h"
#include "replay/capture/contents.h"
#include "trace/format/scan.h"

namespace cudump::replay {
namespace {

class Surveyor {
 public:
  Surveyor(const Script& script, Survey& survey) : script_(script), survey_(survey) {}

  void take(const Call& call) {
    const Deeds deeds = Deeds::of(call, effects_);
    place_ = {&call, deeds.kernel};
    ++survey_.calls;
    survey_.last_calls[call.thread] = call.seq;
    if (deeds.is_fault()) survey_.fault = call.result.bits;
    deeds.count_captures(call, open_captures_);
    survey_.has_scans |= call.tag(scan_tag) != 0;
    const std::optional<Callee> callee = Callee::of(call);
    if (!call.finished()) {
      if (deeds.does(Verb::queues)) object("never returned, so the trace is incomplete");
    } else if (!callee) {
      if (call.succeeded()) object("is of a function that this build's cuda.h lacks");
    } else {
      take_mentions(call, deeds, Mentions::of(call, *callee));
      if (call.succeeded()) take_deeds(deeds);
      if (call.succeeded() || deeds.is_fault()) take_memory(call, deeds);
    }
  }

  void finish() {
    for (const auto& [address, name] : awaited_)
      if (!signalled_.contains(address)) add_obstacle(name, "waits for a value that only the host or a kernel writes");
  }

 private:
  void add_obstacle(const std::string& name, const std::string& cause) {
    constexpr size_t most = 20;
    if (causes_.insert(cause).second && causes_.size() <= most) survey_.obstacles.push_back(name + ", " + cause);
  }
  void object(const std::string& cause) { add_obstacle(name_of_call(*place_.first, place_.second), cause); }

  void take_image(const std::string& hash, bool must_be_whole) {
    if (survey_.images.contains(hash)) return;
    Result<FileBytes> image = script_.blob(hash);
    if (image && modules::format_of(image->bytes) == modules::Format::ptx)
      image = FileBytes::owning(std::string(image->bytes));
    if (!image) return object("needs a module: " + image.error());
    if (const Result<> whole = must_be_whole ? check_whole(image->bytes) : Result<>(); !whole)
      return object("needs a module, but " + whole.error());
    survey_.images[hash] = *image;
  }

  void take_mentions(const Call& call, const Deeds& deeds, const Mentions& mentions) {
    const bool loads_code = deeds.does(Verb::loads) && deeds.does(Verb::creates) && !deeds.is_borrowed;
    for (const std::string& hash : mentions.images) take_image(hash, loads_code && call.succeeded());
    if (!call.succeeded()) return;
    if (loads_code && mentions.images.empty()) object("loads a module that is not in the trace");
    if (!mentions.problem.empty()) object("is not recorded in full: " + mentions.problem);
    const auto unknown =
        std::ranges::find_if(mentions.used, [&](const HandleKey& key) { return !handles_.contains(key); });
    if (unknown == mentions.used.end())
      handles_.insert(mentions.given_out.begin(), mentions.given_out.end());
    else if (!deeds.is_query && !deeds.destroyed && survey_.obstacles.empty())
      object(fmt::format("uses a {} that no public call has made", printable(unknown->noun)));
  }

  void take_deeds(const Deeds& deeds) {
    if (deeds.involves_others) object("shares memory or events with another process or API");
    if (deeds.kernel && check::waits_for_peers(*deeds.kernel)) object("needs the NCCL kernels of other ranks");
    if (deeds.lacks_parameters) object("has kernel parameters whose sizes were not known");
    if (deeds.does(Verb::places)) object("makes a pool or a mapping of host memory, whose contents are not recorded");
    survey_.has_peers |= deeds.does(Verb::enables_peer);
    for (const uint64_t address : deeds.awaited)
      if (const Allocation* allocation = live_.at(address); allocation && allocation->is_on_host())
        awaited_.try_emplace(address, name_of_call(*place_.first, nullptr));
    if (deeds.freed) live_.remove(*deeds.freed, deeds.frees_reservation);
    if (const Allocation* const host = deeds.alias != deeds.aliased ? live_.at(deeds.aliased) : nullptr)
      live_.add(alias_of(*host, deeds.aliased, deeds.alias));
    if (!deeds.allocated) return;
    const Allocation& allocation = *deeds.allocated;
    if (allocation.span.end >> 57 != 0) return object("has an allocation with no valid place");
    live_.add(allocation);
    if (allocation.kind == Allocation::Kind::registered) add_pageable(allocation.span);
    // The driver chooses where a graph's memory goes, and is likelier to choose as it did if those addresses are free.
    const bool may_be_of_graph = open_captures_ > 0 && allocation.kind == Allocation::Kind::stream_ordered;
    if (allocation.can_be_imitated() && !may_be_of_graph) survey_.device_memory.add(allocation.span);
  }

  void add_pageable(Span span) {
    constexpr uint64_t largest_page = 64 << 10;
    survey_.pageable_memory.add(span.rounded(largest_page));
  }

  // Gives whether any of them is.
  bool take_pageable(const std::vector<Range>& ranges) {
    bool has_any = false;
    for (const Range& range : ranges) {
      const bool may_be = range.side == Range::Side::host || range.side == Range::Side::unified;
      if (!may_be || range.bytes() == 0 || live_.at(range.begin())) continue;
      add_pageable({range.base, range.end()});
      has_any |= range.side == Range::Side::host;
    }
    return has_any;
  }

  bool has_place(const Piece& piece) {
    const Span span{piece.address, capped_sum(piece.address, piece.size)};
    const Allocation* const allocation = live_.at(piece.address);
    if (!allocation) add_pageable(span);
    const bool is_on_host = allocation && (allocation->is_on_host() || allocation->kind == Allocation::Kind::variable);
    return piece.size <= Piece::largest && (!allocation || (is_on_host && span.end <= allocation->span.end));
  }

  void take_memory(const Call& call, const Deeds& deeds) {
    const bool reads_pageable = take_pageable(deeds.reads);
    take_pageable(deeds.writes);
    for (const Range& range : deeds.writes)
      if (const Allocation* allocation = live_.at(range.base); allocation && allocation->is_on_host())
        signalled_.insert(range.base);
    const HostData* const data = script_.host_data_of(call);
    const bool needs_data = reads_pageable && call.succeeded() && deeds.does(Verb::queues) && open_captures_ == 0;
    if (!data && (needs_data || call.tag(host_data_tag) != 0)) object("lacks its data, so the trace is incomplete");
    if (!data) return;
    for (const auto* pieces : {&data->given, &data->returned})
      for (const Piece& piece : *pieces)
        if (!has_place(piece)) object("has data for memory that no public call has made");
    for (const Piece& piece : data->given) {
      if (!piece.hash.empty() && !whole_blobs_.insert(piece.hash).second) continue;
      if (const auto contents = script_.contents_of(piece); !contents) object("needs data: " + contents.error());
    }
  }

  const Script& script_;
  Survey& survey_;
  EffectReader effects_;
  std::pair<const Call*, const Kernel*> place_;
  Allocations live_;
  std::set<HandleKey> handles_;
  std::set<std::string> causes_, whole_blobs_;
  std::map<uint64_t, std::string> awaited_;
  std::set<uint64_t> signalled_;
  int open_captures_ = 0;
};

}  // namespace

std::string name_of_call(const Call& call, const Kernel* kernel) {
  return fmt::format("{}, {}{}", call.seq == 0 ? "an added call" : fmt::format("call {}", call.seq),
                     printable(call.function->name), kernel ? " of " + short_name(kernel->signature) : "");
}

Survey Survey::of(const Script& script) {
  Survey survey;
  Surveyor surveyor(script, survey);
  const std::unique_ptr<CallSource> calls = script.read();
  // A replay ends where the program learnt of a fault.
  for (const Call* call = calls->next(); call && !survey.fault; call = calls->next()) surveyor.take(*call);
  surveyor.finish();
  return survey;
}

}  // namespace cudump::replay
