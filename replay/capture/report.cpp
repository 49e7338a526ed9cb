#include "base/text.h"
#include "replay/capture/replay.h"
#include "trace/calls/kernel.h"

namespace cudump::replay {
namespace {

// By the variable, or by the nearest parameter that points to or before it: an allocation may hold many tensors.
std::string origin_of(const Capture& capture, const Capture::Buffer& buffer, uint64_t offset) {
  if (!buffer.global.empty()) return fmt::format("{} + {}", printable(buffer.global), offset);
  std::string origin = "reached through memory";
  uint64_t nearest = UINT64_MAX;
  const std::vector<std::string>& parameters = capture.launch.parameters;
  for (size_t index = 0; index < parameters.size(); ++index)
    for_each_possible_pointer_in_parameter(parameters[index], [&](size_t at, uint64_t word) {
      if (word - buffer.address > offset || buffer.address + offset - word >= nearest) return;
      nearest = buffer.address + offset - word;
      const std::string member =
          parameters[index].size() == sizeof word ? "" : fmt::format("the pointer at {} in ", at);
      origin = fmt::format("{}parameter {} + {}", member, index, nearest);
    });
  return origin;
}

std::string describe_difference(const Capture& capture, size_t index, const Comparison& found, const Options& options) {
  const ElementType& type = *options.type;
  const bool has_type = !type.name.empty();
  const std::string noun = has_type ? fmt::format("{} value", type.name) : "byte";
  const auto values = [&](const Comparison::Place& place) {
    return fmt::format("offset {} ({}): recorded {:.{}g}, replayed {:.{}g}", place.offset,
                       origin_of(capture, capture.buffers[index], place.offset), place.recorded, type.digits,
                       place.replayed, type.digits);
  };
  std::string text;
  if (found.failing == 0)
    text = fmt::format("  buffer {} differs in {}, within the tolerance\n", index, counted(found.differing, noun));
  else
    text = fmt::format("  buffer {} differs in {}{}\n    first at {}\n", index, counted(found.failing, noun),
                       options.tolerance ? " beyond the tolerance" : "", values(found.first));
  if (has_type) text += fmt::format("    largest error {:.3g} at {}\n", found.worst.error(), values(found.worst));
  return text;
}

std::string verdict(const Outcome& outcome) {
  if (!outcome.compared) return "not compared";
  if (outcome.differs()) return "DIFFERENT";
  const auto is_exact = [](const Comparison& each) { return each.differing == 0; };
  return fmt::format("equal {}; the recorded launch changed {}",
                     std::ranges::all_of(outcome.comparisons, is_exact) ? "bit for bit" : "within the tolerance",
                     counted(outcome.changed_bytes, "byte"));
}

}  // namespace

std::string describe_launch(const Capture& capture, size_t number) {
  uint64_t size = 0;
  for (const Capture::Buffer& buffer : capture.buffers) size += buffer.size;
  const Capture::Configuration& launch = capture.launch;
  return fmt::format("launch {}: {} #{}, process {}\n  grid {}, block {}, {} shared, {} in {}\n", number,
                     printable(kernel_signature(capture.kernel)), capture.ordinal, capture.process.label(),
                     fmt::join(launch.grid, "x"), fmt::join(launch.block, "x"), size_text(launch.shared_bytes),
                     size_text(size), counted(capture.buffers.size(), "buffer"));
}

std::string describe_buffers(const Capture& capture) {
  std::string text = fmt::format("  module {}\n", printable(capture.image));
  for (size_t index = 0; index < capture.buffers.size(); ++index) {
    const Capture::Buffer& buffer = capture.buffers[index];
    text += fmt::format("  buffer {}: {} at {:#x}{}{}\n", index, size_text(buffer.size), buffer.address,
                        buffer.global.empty() ? "" : ", variable " + printable(buffer.global),
                        capture.lack.empty() && buffer.before != buffer.after ? ", changed" : "");
  }
  return capture.lack.empty() ? text : text + fmt::format("  no outputs: {}\n", printable(capture.lack));
}

std::string describe_outcome(const Capture& capture, const Outcome& outcome, const Options& options) {
  std::string text = outcome.moved_buffers == 0
                         ? "  memory is at the recorded addresses"
                         : fmt::format("  {} moved to other addresses", counted(outcome.moved_buffers, "buffer"));
  if (outcome.relocated_pointers != 0)
    text += fmt::format("; {} relocated", counted(outcome.relocated_pointers, "pointer"));
  text += fmt::format("\n  the kernel took {:.1f} us\n{}", outcome.microseconds, outcome.counters);
  for (size_t index = 0; index < outcome.comparisons.size(); ++index)
    if (outcome.comparisons[index].differing != 0)
      text += describe_difference(capture, index, outcome.comparisons[index], options);
  return text + fmt::format("  {}\n", verdict(outcome));
}

}  // namespace cudump::replay
