#include "cli/launch/executable.h"

namespace cudump {
namespace {

namespace fs = std::filesystem;

Result<fs::path> find_part(const fs::path& relative) {
  std::error_code error;
  const fs::path self = fs::read_symlink("/proc/self/exe", error);
  if (error) return fail("cannot tell where cudump is installed: /proc/self/exe: {}", error.message());
  fs::path part = self.parent_path().parent_path() / relative;
  if (!fs::exists(part, error)) return fail("the installation is incomplete: {} is missing", part.string());
  return part;
}

}  // namespace

Result<fs::path> find_tracer_library() { return find_part("lib/libcudump.so"); }

Result<fs::path> find_simulator_library() { return find_part("lib/cudump/sim/libcuda.so.1"); }

Result<fs::path> find_probe() { return find_part("lib/cudump/probe"); }

Result<fs::path> find_parquet_writer() { return find_part("bin/cudump-parquet"); }

}  // namespace cudump
