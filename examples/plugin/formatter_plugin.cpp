// cudump run --sim --live --formatters build/examples/formatter_plugin.so -- build/bin/saxpy
#include <cudump/plugin.h>

using cudump::plugin::Call;
using cudump::plugin::Value;

CUDUMP_PLUGIN(plugin) {
  plugin.format("cuMemcpy*:ByteCount", [](const Call&, Value size) -> std::optional<std::string> {
    if (size.bits() % sizeof(float) != 0) return std::nullopt;
    return fmt::format("{} floats", size.bits() / sizeof(float));
  });

  // A formatter can read the rest of the call.
  plugin.format("cuLaunchKernel:gridDimX", [](const Call& call, Value blocks) {
    return fmt::format("{} ({} threads)", blocks, blocks.bits() * call["blockDimX"].bits());
  });
}
