// The words of effects, for the generator that checks them and the readers that obey them. See docs/effects.md.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace cudump {

// Goes up with each release that corrects an effect. A trace of an earlier edition is read with this build's effects.
constexpr int effects_edition = 2;

// What a verb takes. Each is a list of words with spaces between.
struct Grammar {
  std::string_view needed = {}, optional = {}, switches = {}, kinds = {};
};

constexpr std::string_view allocator_kinds =
    "plain pitched managed pinned registered stream_ordered pool graph reserved mapped ipc global external graphics";
constexpr Grammar range_grammar{"size kind",
                                "address array rows layers pitch layer_rows x y z element element_of context root",
                                "copy in_elements signal for_each_rank off_root", "host device unified array"};

// Each verb with its grammar. A call's effects are visited in this order.
// clang-format off
#define CUDUMP_VERBS(X) \
  X(queues, "", "stream among", "waits waits_if_host waits_if_pageable pairwise") X(opens_group) X(closes_group) \
  X(scales, "element") X(places, "kind", "", "", "host managed") \
  X(adds_node, "node", "graph after executable", "update") \
  X(creates, "object", "owner name device context from size count", "borrowed counted imported in_context") \
  X(non_blocking, "stream") X(divides, "context device") X(ranks, "object", "key count name from value") \
  X(shapes, "", "array width rows layers channels element from level") X(retains, "object", "count") \
  X(holds, "object", "count", "moved") X(destroys, "object", "count", "counted") \
  X(allocates, "address kind", "size rows owner name device from offset", "", allocator_kinds) \
  X(frees, "kind", "address size owner", "waits", allocator_kinds) X(aliases, "address from") \
  X(makes_synchronous, "", "address value") X(hides_work) X(loads) X(keeps, "object size") X(trims, "object size") \
  X(shares, "", "address array object") X(uses, "address", "size object") X(reads, range_grammar) \
  X(writes, range_grammar) \
  X(launches, "function", "kernel parameters extra stream grid_x grid_y grid_z block_x block_y block_z shared" \
    " attributes", "cooperative") \
  X(sets, "function kind", "key value size x y z device", "", "attribute cache block shared parameter parameter_size") \
  X(calls_host) X(records, "event", "stream context") \
  X(waits_for, "", "event address object stream context") \
  X(synchronises, "kind", "stream event context", "", "stream event context") X(sets_context, "context") \
  X(pushes_context, "context") X(pops_context) X(retains_primary, "context device") X(releases_primary, "device") \
  X(resets_primary, "device") \
  X(tells_context, "", "context device", "current") X(enables_peer, "context", "", "undo") \
  X(begins_capture, "stream", "graph after") \
  X(redirects_capture, "stream", "after", "update") X(ends_capture, "stream graph") \
  X(links, "graph after node", "", "undo") X(embeds, "graph") X(enables_node, "executable node value") \
  X(instantiates, "executable graph", "", "update") X(launches_graph, "executable stream") X(looks_up, "name") \
  X(polls) X(answers, "when", "", "probe") X(sticks, "when") X(lacks_memory, "when") \
  X(lacks_code, "when kind", "", "", "binary compiler") X(asserts, "when") X(lacks_context, "when") X(starts_profile) X(stops_profile) \
  X(stands_aside) X(names, "object") X(opens_range, "name") X(closes_range) X(marks, "name") \
  X(starts_span, "name key") X(ends_span, "key") X(includes, "from")

#define CUDUMP_OPERANDS(X) \
  X(address) X(after) X(array) X(attributes) X(block_x) X(block_y) X(block_z) X(channels) X(context) X(count) \
  X(device) X(element) X(element_of) X(event) X(executable) X(extra) X(from) X(function) X(graph) X(grid_x) \
  X(grid_y) X(grid_z) X(kernel) X(key) X(layer_rows) X(layers) X(level) X(name) X(node) X(object) X(offset) X(owner) \
  X(parameters) X(pitch) X(rows) X(shared) X(size) X(stream) X(value) X(when) X(width) X(x) X(y) X(z) \
  X(among) X(root) \
  /* Switches: */ \
  X(borrowed) X(cooperative) X(copy) X(counted) X(current) X(each) X(imported) X(in_context) X(in_elements) \
  X(signal) X(undo) X(update) X(waits) X(waits_if_host) X(waits_if_pageable) X(moved) X(probe) X(for_each_rank) \
  X(off_root) X(pairwise)
// clang-format on

#define CUDUMP_ENUMERATOR(word, ...) word,
#define CUDUMP_NAME(word, ...) std::string_view(#word),
#define CUDUMP_GRAMMAR(word, ...) Grammar{__VA_ARGS__},
enum class Verb : uint8_t { CUDUMP_VERBS(CUDUMP_ENUMERATOR) };
enum class Operand : uint8_t { CUDUMP_OPERANDS(CUDUMP_ENUMERATOR) };
inline constexpr std::array verb_names{CUDUMP_VERBS(CUDUMP_NAME)};
inline constexpr std::array verb_grammars{CUDUMP_VERBS(CUDUMP_GRAMMAR)};
inline constexpr std::array operand_names{CUDUMP_OPERANDS(CUDUMP_NAME)};
constexpr size_t operand_count = operand_names.size();

template <class Word, class Names>
std::optional<Word> word_named(const Names& names, std::string_view name) {
  const auto found = std::ranges::find(names, name);
  return found == names.end() ? std::nullopt : std::optional(static_cast<Word>(found - names.begin()));
}
inline std::optional<Verb> verb_named(std::string_view name) { return word_named<Verb>(verb_names, name); }
inline std::optional<Operand> operand_named(std::string_view name) { return word_named<Operand>(operand_names, name); }

}  // namespace cudump
