#include "analysis/memory/loop_line.h"

#include <algorithm>

namespace cudump::memory {
namespace {

using CodeLine = std::pair<const PythonCode*, int>;
// The user's own frames, the outermost first.
using Path = std::vector<CodeLine>;

Path path_of(const PythonStack& stack) {
  Path path;
  for (const PythonStack* part : {&stack, stack.backward}) {
    if (!part) continue;
    for (const auto& [code, line] : part->frames)
      if (!code->is_installed) path.emplace_back(code, line);
  }
  std::ranges::reverse(path);
  return path;
}

size_t shared_depth(const std::map<Path, uint64_t>& paths) {
  // They are sorted, so all share what the first and the last do.
  const Path& first = paths.begin()->first;
  return std::ranges::mismatch(first, paths.rbegin()->first).in1 - first.begin();
}

Origin origin_of(const Path& path) {
  PythonStack stack;
  for (const auto& [code, line] : path) stack.frames.insert(stack.frames.begin(), {code, line});
  return Origin::of(stack);
}

}  // namespace

Origin heaviest_loop_line(const Process& process, const std::map<uint32_t, uint64_t>& weights) {
  PythonStackTable stacks;
  std::map<Path, uint64_t> paths;
  uint64_t all_weight = 0;
  for (const auto& [id, weight] : weights) {
    all_weight += weight;
    const PythonStack* const stack = stacks.of(process, id);
    const Path path = stack ? path_of(*stack) : Path();
    if (!path.empty()) paths[path] += weight;
  }
  if (paths.empty()) return {};
  const size_t depth = shared_depth(paths) + 1;
  std::map<Path, uint64_t> loop_lines;
  for (const auto& [path, weight] : paths)
    loop_lines[Path(path.begin(), path.begin() + std::min(depth, path.size()))] += weight;
  for (const auto& [path, weight] : loop_lines)
    if (weight > all_weight / 2) return origin_of(path);
  return {};
}

}  // namespace cudump::memory
