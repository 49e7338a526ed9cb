#include "analysis/check/explain/kernel_history.h"

#include <algorithm>

#include "base/text.h"

namespace cudump::check {
namespace {

// How much each kind of clue counts.
constexpr int stray_pointer = 8, far_off_number = 6, changed_constant = 2, first_launch = 2, large_count = 2, hint = 1;

// No allocation lies below it, and few counts above it.
constexpr uint64_t lowest_address = uint64_t{1} << 32;

bool is_integer(Kind kind) { return kind == Kind::signed_int || kind == Kind::unsigned_int; }

// A mangled name tells each number, so any other word is a struct, whose padding changes by chance.
bool is_number(const Kernel& kernel, size_t index, const Value& value) {
  const bool is_untyped = value.kind == Kind::word || value.kind == Kind::hex;
  const bool is_wide = index < kernel.parameters.size() && kernel.parameters[index].size >= sizeof(int);
  return is_integer(value.kind) || (is_untyped && is_wide && kernel.name == kernel.signature);
}

bool points_to_live(const Value& value, const ObjectTracker& objects) {
  const ObjectId object = has_body(value.kind) || value.bits < lowest_address ? 0 : objects.memory(value.bits).object;
  return object != 0 && objects[object].alive;
}

// Such a count cannot be one of elements in any of its buffers.
bool outruns_buffers(const KernelHistory::Launch& launch, uint64_t count) {
  bool has_buffer = false, fits = false;
  for_each_member(launch.parameters, [&](const ParameterMember&, const Value& value) {
    if (!points_to_live(value, launch.objects)) return;
    has_buffer = true;
    fits |= launch.objects.memory(value.bits + count).object == launch.objects.memory(value.bits).object;
  });
  return has_buffer && !fits;
}

}  // namespace

void KernelHistory::Seen::add(int64_t number, bool points) {
  least = std::min(least, number);
  most = std::max(most, number);
  always_pointed &= points;
}

std::string KernelHistory::in_earlier() const {
  return launches_ == 1 ? "in its one earlier launch" : fmt::format("in its {} earlier launches", launches_);
}

KernelHistory::Seen KernelHistory::seen_of(const ParameterMember& member) const {
  const auto found = members_.find({member.parameter, member.path});
  return found == members_.end() ? Seen() : found->second;
}

std::optional<Clue> KernelHistory::pointer_clue(const ParameterMember& member, const Value& value,
                                                const ObjectTracker& objects) const {
  const Seen seen = seen_of(member);
  const bool is_known = !seen.is_empty();
  const bool should_point = is_known ? seen.always_pointed : value.kind == Kind::device_pointer;
  if (!should_point || points_to_live(value, objects)) return std::nullopt;
  const std::string name = member.text();
  if (value.bits != 0 && objects.memory(value.bits).object != 0)
    return Clue{stray_pointer, name + " points into memory that was freed"};
  // A struct often has pointers that are unused, or are for the host.
  if (!is_known && !member.path.empty()) return std::nullopt;
  if (value.bits == 0 && !is_known) return Clue{hint, name + " is NULL"};
  if (value.bits == 0) return Clue{far_off_number, fmt::format("{} is NULL; it was not {}", name, in_earlier())};
  return Clue{stray_pointer, fmt::format("{} is {:#x}, which is in no allocation", name, value.bits)};
}

std::optional<Clue> KernelHistory::number_clue(std::string_view what, int64_t number, const Seen& seen) const {
  if (seen.is_empty() || (number >= seen.least && number <= seen.most)) return std::nullopt;
  constexpr int64_t far = 16;
  const bool is_far_off = number / far > std::max(seen.most, far) || (number < 0 && seen.least >= 0);
  const bool was_constant = seen.least == seen.most;
  if (!is_far_off && !was_constant) return std::nullopt;
  const std::string earlier = was_constant ? std::to_string(seen.most) : fmt::format("{} to {}", seen.least, seen.most);
  const int weight = is_far_off ? far_off_number : launches_ > 1 ? changed_constant : hint;
  return Clue{weight, fmt::format("{} is {}; it was {} {}", what, number, earlier, in_earlier())};
}

std::vector<Clue> KernelHistory::clues_in(const Launch& launch, bool is_whole) const {
  std::vector<Clue> clues;
  const auto keep = [&](std::optional<Clue> clue) {
    if (clue) clues.push_back(std::move(*clue));
  };
  if (launches_ == 0 && is_whole) keep(Clue{first_launch, "it is the first launch of this kernel"});
  keep(number_clue("its count of blocks", static_cast<int64_t>(launch.blocks), blocks_));
  for_each_member(launch.parameters, [&](const ParameterMember& member, const Value& value) {
    // The end of an array is often left as it was.
    if (member.is_in_array) return;
    const bool is_counted = is_number(launch.kernel, member.parameter, value);
    const bool may_point = is_counted || value.kind == Kind::device_pointer;
    if (is_whole && may_point) keep(pointer_clue(member, value, launch.objects));
    if (!is_counted || points_to_live(value, launch.objects)) return;
    if (const Seen seen = seen_of(member); !seen.always_pointed)
      keep(number_clue(member.text(), value.as_signed(), seen));
    if (launches_ == 0 && is_integer(value.kind) && value.as_signed() > 0 && outruns_buffers(launch, value.bits))
      keep(Clue{large_count,
                fmt::format("{} is {}, more than the bytes behind any of its pointers", member.text(), value.bits)});
  });
  return clues;
}

void KernelHistory::add(const Launch& launch) {
  ++launches_;
  blocks_.add(static_cast<int64_t>(launch.blocks), false);
  for_each_member(launch.parameters, [&](const ParameterMember& member, const Value& value) {
    if (!member.is_in_array)
      members_[{member.parameter, member.path}].add(value.as_signed(), points_to_live(value, launch.objects));
  });
}

}  // namespace cudump::check
