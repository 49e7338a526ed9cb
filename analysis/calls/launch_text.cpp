#include "analysis/calls/launch_text.h"

#include "base/text.h"
#include "trace/calls/aftermath.h"

namespace cudump {
namespace {

std::string extent_text(const ResolvedEffect& launch, Operand x, Operand y, Operand z) {
  std::vector<uint64_t> sizes{launch.number(x, 1), launch.number(y, 1), launch.number(z, 1)};
  while (sizes.size() > 1 && sizes.back() == 1) sizes.pop_back();
  return fmt::format("{}", fmt::join(sizes, "x"));
}

}  // namespace

const Kernel* kernel_launched_by(const ResolvedEffect& launch, const Process& process) {
  const Operand launched = launch.number(Operand::function) != 0 ? Operand::function : Operand::kernel;
  return process.kernel_of(launch.recorded(launched));
}

std::string shape_text(const ResolvedEffect& launch) {
  std::string text = "grid " + extent_text(launch, Operand::grid_x, Operand::grid_y, Operand::grid_z);
  if (launch.has(Operand::block_x))
    text += ", block " + extent_text(launch, Operand::block_x, Operand::block_y, Operand::block_z);
  if (const uint64_t shared = launch.number(Operand::shared)) text += fmt::format(", {} shared", size_text(shared));
  return text;
}

std::string stream_text(const Value& stream, const Call& call, ObjectTracker& objects) {
  const ObjectId id = stream.kind == Kind::handle ? objects.handle(stream, *call.process->schema) : 0;
  return id == 0 ? "the default stream" : printable(objects.name(id));
}

std::vector<std::string> logged_reasons(const Call& call) {
  std::vector<std::string> lines;
  for (const auto& [tag, source] : {std::pair(reason_tag, "The driver"), std::pair(jit_log_tag, "The JIT")})
    for (const std::string_view line : split(call.exit_tags.find(tag).body, '\n'))
      lines.push_back(fmt::format("{} says: {}", source, printable(line)));
  return lines;
}

}  // namespace cudump
